#pragma once

#include "auth/context.h"

namespace carbon::catalog {

/// Each schema that a table or a view has had in this catalog, oldest first, with who made it and what changed.
Result<json::Array> schema_history(const Context& context, ObjectId table);

}  // namespace carbon::catalog
