#include "policies/policy_columns.h"

#include "access/fit.h"
#include "auth/context.h"
#include "auth/restrictions.h"
#include "connections/schema.h"
#include "connections/tables.h"

namespace carbon::policies {

Result<PolicyColumns> PolicyColumns::of(const catalog::View& view, ObjectId table) {
  if (const catalog::TablePtr own = view.state().table(table)) {
    CARBON_ASSIGN(Columns columns, Columns::of(view.context(), *own));
    return PolicyColumns{std::move(columns)};
  }
  const catalog::Path coordinate = view.state().coordinate_of(table);
  CARBON_ASSIGN(const auto origin, connections::authorize(view, coordinate, access::Privilege::catalog_manage_access)
                                       .and_then(connections::Origin::open));
  CARBON_ASSIGN(connections::Shape shape, read_shape(*origin, coordinate));
  CARBON_ASSIGN(Columns columns, Columns::of(catalog::Outline{schema_of(shape)}));
  return PolicyColumns{std::move(columns), std::move(shape)};
}

Result<void> PolicyColumns::check_fit(const catalog::View& view, const access::Restriction& restriction) const {
  CARBON_TRY(foreign ? connections::check_fit(restriction, *foreign) : access::check_fit(restriction, index));
  CARBON_TRY(restriction.filter.map([&](access::Condition leaf) -> Result<access::Condition> {
    if (!leaf.lookup) return leaf;
    const Result<catalog::TablePtr> mapping = catalog::mapping_table(view.state(), restriction, leaf.lookup->table);
    if (!mapping) return bad_request("Its mapping table has been dropped, or is held by the upstream catalog");
    CARBON_ASSIGN(const Columns columns, Columns::of(view.context(), **mapping));
    CARBON_TRY(check_lookup_fit(leaf, index, columns.index));
    return leaf;
  }));
  return {};
}

}  // namespace carbon::policies
