#pragma once

#include "engine/duckdb/load/columns.h"

namespace carbon::engine::duck {

/// What engine/spark/extension/LoadTable.java needs to read the files as they would be read here. Fails with
/// bad_request for what it cannot do.
Result<json::Object> plan_for_spark(const Readers& readers, std::span<const Layout> layouts, const LoadColumns& columns,
                                    bool appends);

}  // namespace carbon::engine::duck
