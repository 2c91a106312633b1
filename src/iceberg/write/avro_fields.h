#pragma once

#include "base/json.h"
#include "iceberg/avro/decoder.h"
#include "iceberg/scan/value.h"

/// The Avro forms of Iceberg's fields and values.
namespace carbon::iceberg {

json::Object avro_field(std::int32_t id, std::string_view name, json::Value type);
json::Object optional_avro_field(std::int32_t id, std::string_view name, json::Value type);
json::Object avro_record(std::string_view name, json::Array fields);
json::Object avro_list(std::int32_t element_id, json::Value element);
/// From field ids. The id of its values is the one after that of its keys.
json::Object avro_map(std::int32_t key_id, std::string_view value_type);

/// Of a primitive type. The id makes the name of a fixed type unique.
json::Value avro_type(const Type& type, std::int32_t id);
/// As a value of an optional field of that type.
void append_optional(std::string& out, const Type& type, const Value& value);
void append_optional(std::string& out, std::optional<std::int64_t> number);
void append_optional_bytes(std::string& out, std::optional<std::string_view> bytes);

}  // namespace carbon::iceberg
