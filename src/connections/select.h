#pragma once

#include "connections/origin.h"

namespace carbon::connections {

/// Whether the text is a value of the column's type, as wire.h has it. Infinite and zero dates are not, nor is a number
/// that would have to be rounded.
bool is_value_of(const Column& column, std::string_view text);

/// The origin's SQL for those columns. It has as much of the filter, which may be null, as is sure to lose no row.
/// `guard` is one more condition.
std::string select_sql(const Origin& origin, const Shape& shape, std::span<const Column* const> columns,
                       const json::Value& filter, const std::optional<std::string>& guard);

}  // namespace carbon::connections
