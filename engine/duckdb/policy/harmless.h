#pragma once

#include "engine/duckdb/fields.h"

namespace carbon::engine::duck {

/// Whether a caller's filter on one column can fail on no value, so that it may meet hidden rows. DuckDB's own account
/// of what can fail is not relied on: only the forms that are listed here pass.
bool is_harmless(const duckdb::Expression& filter);

/// A vector can hold more than its rows: the whole dictionary of a column, or the items of lists that have been left
/// out. So it holds hidden values, and DuckDB runs a function on those too if it believes that the function cannot
/// fail.

/// Whether the node is a call of such a function, and not of one that is listed here.
bool may_fail_on_leftovers(const duckdb::Expression& node);
/// The same value, in a vector that holds nothing else.
ExpressionPtr without_leftovers(ExpressionPtr value);

}  // namespace carbon::engine::duck
