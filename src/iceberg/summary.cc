#include "iceberg/summary.h"

#include "iceberg/json_writer.h"

namespace carbon::iceberg {

Summary::Summary(const Properties& fields) : text_(to_json(fields)) { text_.shrink_to_fit(); }

Properties Summary::fields() const {
  Properties all;
  const json::Value object = json::parse_stored(text_).value();
  for (const auto& field : object.as_object()) all.emplace(field.key(), field.value().as_string());
  return all;
}

std::optional<std::string> Summary::find(std::string_view key) const {
  const json::Value object = json::parse_stored(text_).value();
  const json::Value* value = object.as_object().if_contains(key);
  return value != nullptr ? std::optional(std::string(value->as_string())) : std::nullopt;
}

}  // namespace carbon::iceberg
