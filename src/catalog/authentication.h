#pragma once

#include <string>
#include <string_view>

#include "catalog/catalog.h"

namespace carbon::catalog {

/// Who holds this bearer token. Fails with unauthenticated if it is forged or expired, or if its principal has since
/// been disabled, deleted or given a new secret.
Result<identity::Caller> authenticate_token(Catalog& catalog, std::string_view token, Blocking blocking);

/// Who has this client id and secret. The failure does not say which of the two is wrong.
Result<identity::Caller> authenticate_client(Catalog& catalog, std::string_view client_id, std::string_view secret);

/// A fresh token for the caller, good for Options::token_seconds at least. `action`, a literal, is for the audit.
std::string issue_token(Catalog& catalog, const identity::Caller& caller, std::string_view action);

/// The principal that the claims name, if it is still as they say. `home` is the state of `claims.home`.
Result<SubjectPtr> standing_principal(const State& home, const identity::Claims& claims);

/// Carbon itself, for start-up and background work.
identity::Caller system_caller();

}  // namespace carbon::catalog
