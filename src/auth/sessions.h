#pragma once

#include "auth/catalog.h"

/// How sessions end.
namespace carbon::catalog {

/// Fails with unauthenticated if the caller's session has been revoked, or one that its token was exchanged from.
Result<void> check_session(Catalog& catalog, const identity::Caller& caller, Blocking blocking);

/// Ends the session of an access token, which may have expired, or of a refresh token. Having the token is all the
/// right that it takes. Gives the name of whose it was, which is empty if the token is not one that could be used or
/// renewed. Fails with too_large if the caller has too many revocations stored already.
Result<std::string> revoke_token(Catalog& catalog, std::string_view token, Instant arrived);

/// Forgets revocations whose tokens have all expired.
Result<void> sweep_revocations(Catalog& catalog);

}  // namespace carbon::catalog
