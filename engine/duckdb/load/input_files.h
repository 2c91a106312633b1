#pragma once

#include "engine/duckdb/load/inputs.h"

namespace carbon::engine::duck {

/// Lets DuckDB's readers open the excerpts, as files.
void add_input_files(Connection& connection, const Inputs& inputs);

}  // namespace carbon::engine::duck
