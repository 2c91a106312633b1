#pragma once

#include "engine/duckdb/own_statements.h"

namespace carbon::engine::duck {

/// Each reads the rest of its statement.
Result<void> show_schemas(OwnStatement& statement);
/// And views.
Result<void> show_tables(OwnStatement& statement);
Result<void> show_views(OwnStatement& statement);
Result<void> show_create(OwnStatement& statement);
Result<void> show_properties(OwnStatement& statement);

}  // namespace carbon::engine::duck
