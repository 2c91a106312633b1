#pragma once

#include "auth/catalog.h"

/// A login is a session with a refresh token, which a program can keep in place of the client secret. It does not
/// expire, and unlike the secret it can be revoked alone.
namespace carbon::catalog {

/// Gives the refresh token, and moves the caller into its session. The caller must have shown its client secret. If it
/// has too many logins, the one that has been idle for longest is forgotten.
Result<std::string> create_login(Catalog& catalog, identity::Caller& caller);

bool is_refresh_token(std::string_view token);

/// Fails with unauthenticated if the login has been revoked, or its principal disabled, deleted or given a new secret.
Result<identity::Caller> authenticate_login(Catalog& catalog, std::string_view refresh_token, Instant arrived);

database::Statement erase_login(Uuid session);

}  // namespace carbon::catalog
