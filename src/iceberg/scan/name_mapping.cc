#include "iceberg/scan/name_mapping.h"

#include <algorithm>

namespace carbon::iceberg {
namespace {

constexpr std::size_t max_mapping_depth = 256;

Result<std::vector<MappedField>> parse_mapped(const json::Value& list) {
  if (!list.is_array()) return bad_request("it is not a list");
  std::vector<MappedField> all;
  for (const json::Value& item : list.get_array()) {
    CARBON_ASSIGN(const json::Fields fields, json::Fields::of(item, "a field"));
    MappedField& field = all.emplace_back();
    CARBON_ASSIGN(field.id, fields.optional<std::int32_t>("field-id"));
    CARBON_ASSIGN(field.names, fields.value_or<std::vector<std::string>>("names"));
    if (const json::Value* inner = fields.find("fields")) {
      CARBON_ASSIGN(field.fields, parse_mapped(*inner));
    }
  }
  return all;
}

void add_names(std::vector<MappedField>& mapping, std::span<const Field> fields) {
  for (const Field& field : fields) {
    const bool is_taken = find_mapped(mapping, field.name) != nullptr;
    const auto found = std::ranges::find(mapping, field.id, &MappedField::id);
    MappedField& own = found != mapping.end() ? *found : mapping.emplace_back(field.id);
    if (!is_taken) own.names.push_back(field.name);
    add_names(own.fields, field.type.fields);
  }
}

json::Array mapping_json(std::span<const MappedField> mapping) {
  json::Array all;
  for (const MappedField& field : mapping) {
    json::Object one{{"names", json::to_array(field.names)}};
    if (field.id) one["field-id"] = *field.id;
    if (!field.fields.empty()) one["fields"] = mapping_json(field.fields);
    all.emplace_back(std::move(one));
  }
  return all;
}

}  // namespace

std::string mapping_for(std::vector<MappedField> mapping, std::span<const Field> fields) {
  add_names(mapping, fields);
  return json::serialize(mapping_json(mapping));
}

Result<std::optional<std::vector<MappedField>>> name_mapping_in(const Properties& properties) {
  const auto text = properties.find(name_mapping_key);
  if (text == properties.end()) return std::nullopt;
  auto fields = json::parse(text->second, max_mapping_depth).and_then(parse_mapped);
  if (!fields)
    return bad_request("The table's property {} cannot be read: {}", name_mapping_key, fields.error().message);
  return *std::move(fields);
}

const MappedField* find_mapped(std::span<const MappedField> fields, std::string_view name) {
  const auto found =
      std::ranges::find_if(fields, [&](const MappedField& field) { return std::ranges::contains(field.names, name); });
  return found != fields.end() ? &*found : nullptr;
}

}  // namespace carbon::iceberg
