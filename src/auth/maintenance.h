#pragma once

#include "auth/context.h"

namespace carbon::catalog {

/// The principal under which a tenant's upkeep runs. It has no secret, and no issuer can be named `carbon`, so nobody
/// can sign in as it.
inline constexpr std::string_view maintenance_name = "carbon:maintenance";

/// A request of that principal's, which arrives now. If the tenant lacks it, it is made, in the role `maintenance`.
Result<Context> as_maintenance(Catalog& catalog, TenantId tenant, OperationId operation);

/// Whether the caller is in the role `maintenance`.
bool is_maintainer(const View& view);

}  // namespace carbon::catalog
