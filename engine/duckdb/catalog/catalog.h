#pragma once

#include "engine/duckdb/connection.h"

namespace carbon::engine::duck {

/// Attaches the tenant's catalog under `catalog_name`. It remembers nothing: each name is looked up, in its exact
/// letter case, among those that the current Statement has resolved.
Result<void> attach_catalog(Connection& connection);

}  // namespace carbon::engine::duck
