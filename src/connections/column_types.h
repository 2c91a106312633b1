#pragma once

#include "connections/origin.h"

/// From what an origin's catalog says of a column to its type in the engines, and to the SQL that reads and compares
/// it. `column.value` starts as its quoted name.
namespace carbon::connections {

/// `base` names a built-in type, or is `enum` or `array`. `modifier` is the column's `atttypmod`.
void choose_postgres_type(Column& column, const std::string& base, std::int64_t modifier, const Settings& settings,
                          bool is_utf8_there);
/// `base` is its `data_type` in the information schema. The column has its `origin_type`, precision and scale.
void choose_mysql_type(Column& column, const std::string& base, const std::string& character_set);

}  // namespace carbon::connections
