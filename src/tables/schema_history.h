#pragma once

#include "auth/context.h"

namespace carbon::catalog {

struct SchemaChange {
  json::OneOf<"added dropped renamed retyped commented"> change;
  std::int32_t field_id = 0;
  std::string column;
  json::Text from;
  json::Text to;
};

struct PastSchema {
  std::int32_t schema_id = 0;
  json::Time time;
  std::string principal;
  std::vector<SchemaChange> changes;
};

/// Each schema that a table or a view has had in this catalog, oldest first, with who made it and what changed.
Result<std::vector<PastSchema>> schema_history(const Context& context, ObjectId table);

}  // namespace carbon::catalog
