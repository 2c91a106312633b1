#pragma once

#include "sql/refresh.h"

namespace carbon::engine::duck {

/// A query with a row for each group that the changes touch. `changes` has Terms::changed_rows(), and `view` the rows
/// that the view has, under the same names, and their `file` and `place`. It gives:
///   c0, c1, …     the group's keys, and if it is not in doubt the rest of its new row
///   file, place   where its old row is, or null
///   is_in_doubt   the changes do not tell its new row, which has to be computed from the sources
///   stays         it has a new row
///   differs       that is not its old one
std::string touched_groups(const sql::Shape& shape, std::string_view changes, std::string_view view);

}  // namespace carbon::engine::duck
