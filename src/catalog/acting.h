#pragma once

#include "catalog/context.h"

/// A service that acts for a person. Each gives the service as a Caller with a mandate, for issue_token(). It needs
/// ACT_AS in `warehouse`, which may be empty if it or the person has only one tenant. Every request decides again.
namespace carbon::catalog {

/// For someone who has shown a token of their own.
Result<identity::Caller> act_for(Catalog& catalog, identity::Caller service, const identity::Caller& person,
                                 std::string_view warehouse);

/// For a principal of the tenant, on the service's word alone. An issuer's groups do not count then.
Result<identity::Caller> act_for(Catalog& catalog, identity::Caller service, const std::string& principal,
                                 std::string_view warehouse);

}  // namespace carbon::catalog
