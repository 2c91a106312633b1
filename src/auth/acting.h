#pragma once

#include "auth/context.h"

/// A service that acts for a person. Each gives the service as a Caller with a mandate, for issue_token(). It needs
/// ACT_AS in `warehouse`, which may be empty if it or the person has only one tenant. Every request decides again.
namespace carbon::catalog {

/// For someone who has shown a token of their own.
Result<identity::Caller> act_for(Catalog& catalog, identity::Caller service, const identity::Caller& person,
                                 std::string_view warehouse);

/// For a principal of the tenant, on the service's word alone. An issuer's groups do not count then.
Result<identity::Caller> act_for(Catalog& catalog, identity::Caller service, const std::string& principal,
                                 std::string_view warehouse);

/// Fails with forbidden if the caller acts for an outside person on its word alone, and a row filter on the table hides
/// rows from members of that issuer's groups: only the person's own token says which they are in.
Result<void> check_groups_are_known(const View& view, ObjectId table);

}  // namespace carbon::catalog
