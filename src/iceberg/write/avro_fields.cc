#include "iceberg/write/avro_fields.h"

#include <cmath>

namespace carbon::iceberg {
namespace {

std::size_t decimal_bytes(const Type& type) {
  return static_cast<std::size_t>(std::ceil(((type.precision * std::log2(10.0)) + 1) / 8));
}

json::Object avro_fixed(std::int32_t id, std::size_t size) {
  return {{"type", "fixed"}, {"name", fmt::format("fixed_{}", id)}, {"size", size}};
}

json::Object avro_timestamp(std::string_view unit, bool is_utc) {
  return {{"type", "long"}, {"logicalType", unit}, {"adjust-to-utc", is_utc}};
}

}  // namespace

json::Object avro_field(std::int32_t id, std::string_view name, json::Value type) {
  return {{"name", name}, {"type", std::move(type)}, {"field-id", id}};
}

json::Object optional_avro_field(std::int32_t id, std::string_view name, json::Value type) {
  json::Object field = avro_field(id, name, json::Array{"null", std::move(type)});
  field["default"] = nullptr;
  return field;
}

json::Object avro_record(std::string_view name, json::Array fields) {
  return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

json::Object avro_list(std::int32_t element_id, json::Value element) {
  return {{"type", "array"}, {"items", std::move(element)}, {"element-id", element_id}};
}

json::Object avro_map(std::int32_t key_id, std::string_view value_type) {
  const json::Array pair{avro_field(key_id, "key", "int"), avro_field(key_id + 1, "value", json::Value(value_type))};
  return {{"type", "array"},
          {"logicalType", "map"},
          {"items", avro_record(fmt::format("k{}_v{}", key_id, key_id + 1), pair)}};
}

json::Value avro_type(const Type& type, std::int32_t id) {
  json::Object fixed = avro_fixed(id, static_cast<std::size_t>(type.length));
  switch (type.kind) {
    case TypeKind::boolean:
    case TypeKind::int32:
    case TypeKind::int64:
    case TypeKind::float32:
    case TypeKind::float64:
    case TypeKind::string: return boost::json::string(name_of(type));
    case TypeKind::date: return json::Object{{"type", "int"}, {"logicalType", "date"}};
    case TypeKind::time: return json::Object{{"type", "long"}, {"logicalType", "time-micros"}};
    case TypeKind::timestamp:
    case TypeKind::timestamptz: return avro_timestamp("timestamp-micros", type.kind == TypeKind::timestamptz);
    case TypeKind::timestamp_ns:
    case TypeKind::timestamptz_ns: return avro_timestamp("timestamp-nanos", type.kind == TypeKind::timestamptz_ns);
    case TypeKind::fixed: return fixed;
    case TypeKind::uuid:
      fixed["size"] = 16;
      fixed["logicalType"] = "uuid";
      return fixed;
    case TypeKind::decimal:
      fixed["size"] = decimal_bytes(type);
      fixed.insert({{"logicalType", "decimal"}, {"precision", type.precision}, {"scale", type.scale}});
      return fixed;
    default: return "bytes";
  }
}

void append_optional(std::string& out, const Type& type, const Value& value) {
  avro::append_long(out, value.is_null() ? 0 : 1);
  if (value.is_null()) return;
  switch (type.kind) {
    case TypeKind::decimal: {
      const std::string digits = encode_value(type, value);
      out.append(decimal_bytes(type) - digits.size(), value.integer() < 0 ? '\xFF' : '\0').append(digits);
      break;
    }
    case TypeKind::boolean:
    case TypeKind::float32:
    case TypeKind::float64:
    case TypeKind::fixed:
    case TypeKind::uuid: out += encode_value(type, value); break;
    default:
      std::holds_alternative<Int128>(value) ? avro::append_long(out, static_cast<std::int64_t>(value.integer()))
                                            : avro::append_bytes(out, value.bytes());
  }
}

void append_optional(std::string& out, std::optional<std::int64_t> number) {
  avro::append_long(out, number ? 1 : 0);
  if (number) avro::append_long(out, *number);
}

void append_optional_bytes(std::string& out, std::optional<std::string_view> bytes) {
  avro::append_long(out, bytes ? 1 : 0);
  if (bytes) avro::append_bytes(out, *bytes);
}

}  // namespace carbon::iceberg
