#pragma once

#include "access/policy.h"
#include "auth/view.h"
#include "tables/columns.h"

namespace carbon::policies {

/// `columns` are those of the policy's table. They are null for a tag's, in which the tag stands for each column that
/// has it.
Result<std::int32_t> field_named(const std::string& name, const access::Policy& policy,
                                 const catalog::Columns* columns);

/// From SQL text or an Iceberg expression, with ids for its names. A mapping table is one that the caller manages and
/// can read whole, since a filter can tell of any value there.
Result<access::Condition> read_filter(const json::Value& given, const access::Policy& policy, const catalog::View& view,
                                      const catalog::Columns* columns);

/// With the names of its mapping tables and their columns, as far as the caller can see those.
Result<access::Condition> with_lookups_named(const catalog::View& view, const access::Condition& filter);

}  // namespace carbon::policies
