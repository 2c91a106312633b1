#pragma once

#include "auth/context.h"

namespace carbon::catalog {

/// `base`, with what the fields give. Secrets are sealed with the keyring, unless that is null.
Result<Upstream> read_upstream(const json::Fields& fields, Upstream base, const identity::Keyring* keyring);

/// Without its secrets.
json::Value to_json(const std::optional<Upstream>& upstream);

/// Fails unless an operator has allowed the hosts of the tenant's upstream.
Result<void> check_may_call_upstream(const Catalog& catalog, const Tenant& tenant);

}  // namespace carbon::catalog
