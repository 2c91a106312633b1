#pragma once

#include "engine/duckdb/fields.h"

namespace carbon::engine::duck {

/// DuckDB makes a join of a long IN, which a scan cannot do, and by itself it compares each row with every value. This
/// gives the same test with a set in place of each long list, and with an equation for a list of one.
ExpressionPtr with_quick_lists(ExpressionPtr test);

}  // namespace carbon::engine::duck
