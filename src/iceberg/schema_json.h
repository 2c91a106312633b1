#pragma once

#include <string>

#include "base/json.h"
#include "iceberg/json_writer.h"
#include "iceberg/schema.h"

namespace carbon::iceberg {

/// Checks the form only; SchemaIndex checks the meaning. A missing id is 0.
Result<Schema> parse_schema(const json::Value& value);
void write(JsonWriter& out, const Schema& schema);

/// Equal for schemas that differ only in their id.
std::string content_of(Schema schema);

}  // namespace carbon::iceberg
