#include "iceberg/schema_json.h"

#include <algorithm>

#include "iceberg/default_value.h"
#include "iceberg/json_reader.h"

namespace carbon::iceberg {
namespace {

Result<Type> parse_type(const json::Value& value);

std::optional<std::string> read_default(JsonReader& in, std::string_view key, const Field& field) {
  if (!in.has(key)) return std::nullopt;
  Result<std::string> text = parse_default_value(field.type, *in.required<const json::Value*>(key));
  if (!text) text = bad_request("Invalid {} of {}: {}", key, field.name, text.error().message);
  return in.take(std::move(text));
}

Result<Field> parse_field(const json::Value& value) {
  JsonReader in(value, "a schema field");
  Field field{
      .id = in.required<std::int32_t>("id"),
      .name = in.required<std::string>("name"),
      .required = in.required<bool>("required"),
      .type = in.required("type", parse_type),
      .doc = in.optional<std::string>("doc"),
  };
  field.initial_default = read_default(in, "initial-default", field);
  field.write_default = read_default(in, "write-default", field);
  field.unknown = in.rest();
  return in.finish(std::move(field));
}

/// The keys under which a list or a map holds one of its fields. A map's key is always required.
struct MemberKeys {
  std::string_view name;
  std::string_view id;
  std::string_view required;
};

constexpr MemberKeys element_keys{"element", "element-id", "element-required"};
constexpr MemberKeys key_keys{"key", "key-id", ""};
constexpr MemberKeys value_keys{"value", "value-id", "value-required"};

Field read_member(JsonReader& in, const MemberKeys& keys) {
  return {
      .id = in.required<std::int32_t>(keys.id),
      .name = std::string(keys.name),
      .required = keys.required.empty() || in.required<bool>(keys.required),
      .type = in.required(keys.name, parse_type),
  };
}

Result<Type> parse_type(const json::Value& value) {
  if (value.is_string()) return parse_type_name(value.get_string());
  JsonReader in(value, "a nested type");
  Type type;
  if (const auto kind = in.required<std::string>("type"); kind == "struct") {
    type.kind = TypeKind::structure;
    type.fields = in.required_list("fields", parse_field);
  } else if (kind == "list") {
    type.kind = TypeKind::list;
    type.fields.push_back(read_member(in, element_keys));
  } else if (kind == "map") {
    type.kind = TypeKind::map;
    type.fields.push_back(read_member(in, key_keys));
    type.fields.push_back(read_member(in, value_keys));
  } else {
    in.fail(bad_request("Unknown nested type \"{}\": expected struct, list or map", kind));
  }
  type.unknown = in.rest();
  return in.finish(std::move(type));
}

void write_type(JsonWriter& out, std::string_view key, const Type& type);

void write_default(JsonWriter& out, std::string_view key, const std::optional<std::string>& text) {
  if (!text) return;
  out.key(key);
  out.raw(*text);
}

void write_fields(JsonWriter& out, const std::vector<Field>& fields) {
  out.key("fields");
  out.begin_array();
  for (const Field& field : fields) {
    out.begin_object();
    out.field("id", field.id);
    out.field("name", field.name);
    out.flag("required", field.required);
    write_type(out, "type", field.type);
    out.field("doc", field.doc);
    write_default(out, "initial-default", field.initial_default);
    write_default(out, "write-default", field.write_default);
    out.end_object(field.unknown);
  }
  out.end_array();
}

void write_member(JsonWriter& out, const MemberKeys& keys, const Field& field) {
  out.field(keys.id, field.id);
  write_type(out, keys.name, field.type);
  if (!keys.required.empty()) out.flag(keys.required, field.required);
}

void write_type(JsonWriter& out, std::string_view key, const Type& type) {
  if (!type.is_nested()) {
    out.field(key, name_of(type));
    return;
  }
  out.key(key);
  out.begin_object();
  out.field("type", name_of(type));
  if (type.kind == TypeKind::structure) {
    write_fields(out, type.fields);
  } else if (type.kind == TypeKind::list) {
    write_member(out, element_keys, type.fields.front());
  } else {
    write_member(out, key_keys, type.fields.front());
    write_member(out, value_keys, type.fields.back());
  }
  out.end_object(type.unknown);
}

}  // namespace

Result<Schema> parse_schema(const json::Value& value) {
  JsonReader in(value, "a schema");
  if (in.required<std::string>("type") != "struct") in.fail(bad_request("The type of a schema must be \"struct\""));
  Schema schema{
      .id = in.value_or<std::int32_t>("schema-id"),
      .fields = in.required_list("fields", parse_field),
      .identifier_field_ids = in.value_or<std::vector<std::int32_t>>("identifier-field-ids"),
      .unknown = in.rest(),
  };
  std::vector<std::int32_t>& ids = schema.identifier_field_ids;
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return in.finish(std::move(schema));
}

void write(JsonWriter& out, const Schema& schema) {
  out.begin_object();
  out.field("type", "struct");
  out.field("schema-id", schema.id);
  if (!schema.identifier_field_ids.empty()) out.field("identifier-field-ids", schema.identifier_field_ids);
  write_fields(out, schema.fields);
  out.end_object(schema.unknown);
}

std::string content_of(Schema schema) {
  schema.id = 0;
  return to_json(schema);
}

}  // namespace carbon::iceberg
