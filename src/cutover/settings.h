#pragma once

#include "cutover/front.h"

/// The parts of a tenant's record that a cutover changes. All of it is for those who manage tenants.
namespace carbon::cutover {

/// Sets the fields that are given, once the upstream has answered under them.
Result<catalog::TenantPtr> set_upstream(Front& front, const Context& context,
                                        const json::Patch<catalog::Upstream>& update);
/// What becomes of the entries that the upstream may still have for tables that are Carbon's.
enum class Entries : bool { must_be_gone, abandoned };
/// Fails while the upstream has a table's pointer, or a commit that it has not answered.
Result<void> remove_upstream(const Context& context, Entries entries);

/// Authorizes each place for one table. It may lie in another tenant's paths, which then loses it, but may hold none.
Result<void> authorize_locations(const Context& context, const std::vector<std::string>& places);
/// Takes from the tenant's paths each place at which it has no table, since the upstream has someone else's there.
Result<void> withhold_locations(const Context& context, const std::vector<std::string>& places);

}  // namespace carbon::cutover
