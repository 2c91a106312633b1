#pragma once

#include "auth/context.h"
#include "auth/object_name.h"
#include "tables/foreign_outlines.h"

namespace carbon::catalog {

/// Changes the labels of a namespace, a table, a view or a column by the API's request, and gives them as they then
/// are. It needs the privilege that sets the object's properties.
Result<json::Object> edit_labels(const Context& context, const ObjectName& on, const json::Fields& request,
                                 const ForeignOutlines& foreign);

/// The description, owners and tags.
json::Object to_json(const Labels& labels);

/// The columns of the current schema, nested ones included, each with its labels.
Result<json::Array> describe_columns(const Context& context, ObjectId table);

/// Nothing for `none`, and for an empty text.
Result<std::optional<Tier>> parse_tier(std::string_view text);
json::Value tier_or_null(std::optional<Tier> tier);

}  // namespace carbon::catalog
