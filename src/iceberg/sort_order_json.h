#pragma once

#include <string>

#include "base/json.h"
#include "iceberg/json_writer.h"
#include "iceberg/sort_order.h"

namespace carbon::iceberg {

/// A missing id is 0.
Result<SortOrder> parse_sort_order(const json::Value& value);

void write(JsonWriter& out, const SortField& field);
void write(JsonWriter& out, const SortOrder& order);

/// Equal for orders that differ only in their id, and for all orders without fields.
std::string content_of(SortOrder order);

}  // namespace carbon::iceberg
