#pragma once

#include <string>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/type.h"

namespace carbon::iceberg {

/// Checks a column's default against its type and gives the JSON text to store. Java reads defaults whenever it loads
/// a schema, so one that it cannot read would make the whole table unreadable.
Result<std::string> parse_default_value(const Type& type, const json::Value& value);

}  // namespace carbon::iceberg
