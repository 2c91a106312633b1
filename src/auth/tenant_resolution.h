#pragma once

#include "auth/catalog.h"

/// Which tenants a caller gets into.
namespace carbon::catalog {

/// By its name, id, prefix or warehouse name; null if there is none. It authorizes nothing.
TenantPtr find_tenant(const State& platform, std::string_view reference);

/// Whether the caller is known in the tenant. Someone whose token places them there is added on first use.
Result<bool> admit(Catalog& catalog, const State& platform, const Tenant& tenant, const identity::Caller& caller,
                   Blocking blocking);

/// The tenants that would admit the caller, in order of name, from the first after `after`; at most `limit`.
Result<std::vector<TenantPtr>> tenants_of(Catalog& catalog, const State& platform, const identity::Caller& caller,
                                          Blocking blocking, std::string_view after, std::size_t limit);

/// The caller's only tenant, for a request that names none. Any tenant can add an outside name, so this fails for
/// someone whom another tenant has deleted: their engine would go on writing, to a stranger.
Result<TenantPtr> only_tenant(Catalog& catalog, const State& platform, const identity::Caller& caller,
                              Blocking blocking);

}  // namespace carbon::catalog
