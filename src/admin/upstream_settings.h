#pragma once

#include "auth/context.h"

namespace carbon::catalog {

/// Fails unless it could work. Its secret is sealed with the keyring, unless that is null.
Result<Upstream> sealed_upstream(Upstream given, const identity::Keyring* keyring);

struct ShownUpstream {
  std::string uri;
  json::Text warehouse;
  bool mapped = false;
  bool fronting = false;

  static json::About about() { return {.name = "Upstream"}; }
};

inline ShownUpstream without_secrets(const Upstream& upstream) {
  return {upstream.uri, upstream.warehouse, upstream.mapped, upstream.fronting};
}

/// Fails unless an operator has allowed the hosts of the tenant's upstream.
Result<void> check_may_call_upstream(const Catalog& catalog, const Tenant& tenant);

}  // namespace carbon::catalog
