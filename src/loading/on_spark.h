#pragma once

#include "sql/command.h"

namespace carbon::loading {

/// Has Spark read, convert and write the query's load, and gives a SELECT of the outcome. The embedded engine first
/// settles the layout and the types from each file's start, so that both engines load a file alike. If Spark then meets
/// a row that does not fit, the embedded engine reads all rows, to name the line or to choose wider types.
Result<sql::Query> load_on_spark(const sql::Command& command, sql::Query query);

}  // namespace carbon::loading
