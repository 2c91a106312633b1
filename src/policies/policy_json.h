#pragma once

#include "access/restriction.h"
#include "auth/view.h"
#include "tables/columns.h"

namespace carbon::policies {

/// Sets what the API's request has. `columns` are those of its table, and null for a tag's policy.
Result<void> read_policy(access::Policy& policy, const json::Fields& request, const catalog::View& view,
                         const catalog::Columns* columns);

/// With its columns' names as they are now, and the reason if it no longer fits them.
Result<json::Object> describe(const catalog::View& view, const access::Policy& policy);

/// `row_filter`, `row_filter_text` and `masks`.
json::Object describe(const access::Restriction& restriction, const access::NameOfField& name_of);

}  // namespace carbon::policies
