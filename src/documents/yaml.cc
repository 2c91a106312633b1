#include "documents/yaml.h"

#include <yaml-cpp/yaml.h>

#include "base/text.h"
#include "ontology/yaml_text.h"

namespace carbon::documents {
namespace {

/// An alias can repeat much in few bytes.
constexpr std::size_t max_expanded_bytes = 1U << 20U;
constexpr int max_yaml_depth = 64;

json::Value plain_scalar(const std::string& text) {
  if (const std::optional<bool> flag = parse_boolean(text)) return *flag;
  const Result<json::Value> number = json::parse(text, 1);
  // One with more digits than a double holds stays a text.
  const bool is_exact = number && (number->is_int64() || (number->is_double() && text.size() <= 15));
  return is_exact ? *number : json::Value(text);
}

/// Throws as the parser does.
json::Value value_of(const YAML::Node& node, std::size_t& bytes, int depth) {
  bytes += 1 + node.Scalar().size();
  if (bytes > max_expanded_bytes || depth > max_yaml_depth) throw YAML::ParserException(node.Mark(), "it is too large");
  if (node.IsScalar()) return node.Tag() == "?" ? plain_scalar(node.Scalar()) : json::Value(node.Scalar());
  if (node.IsNull()) return nullptr;
  json::Array items;
  json::Object fields;
  for (const auto& each : node) {
    if (node.IsSequence()) {
      items.push_back(value_of(each, bytes, depth + 1));
    } else if (bytes += each.first.Scalar().size();
               !fields.emplace(each.first.Scalar(), value_of(each.second, bytes, depth + 1)).second) {
      throw YAML::ParserException(each.first.Mark(), concat("the key ", each.first.Scalar(), " is there twice"));
    }
  }
  return node.IsSequence() ? json::Value(std::move(items)) : json::Value(std::move(fields));
}

bool is_short(const json::Value& value) {
  constexpr std::size_t line_bytes = 90;
  const std::string text = json::serialize(value);
  return text.size() < line_bytes && !text.contains("\\n");
}

void emit(YAML::Emitter& out, const json::Value& value, int depth, std::string_view key_of_it = {}) {
  // The document, its list of cells and each cell have a line for each of their parts.
  if (value.is_structured() && depth > 2 && is_short(value)) out << YAML::Flow;
  if (const json::Object* fields = value.if_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, field] : *fields)
      emit(out << YAML::Key << std::string(key) << YAML::Value, field, depth + 1, key);
    out << YAML::EndMap;
  } else if (const json::Array* items = value.if_array()) {
    out << YAML::BeginSeq;
    for (const json::Value& item : *items) emit(out, item, depth + 1);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    const std::string text(value.get_string());
    // Only texts that are trimmed when they are read can take the line end that a block adds.
    const bool is_block = (key_of_it == "sql" || key_of_it == "markdown" || key_of_it == "description") &&
                          text.contains('\n') && trim(text) == text && printable_lines(text) == text &&
                          !text.contains('\r');
    if (is_block) out << YAML::Literal;
    if (!is_block && (printable(text) != text || !plain_scalar(text).is_string())) out << YAML::DoubleQuoted;
    out << text;
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << (value.is_double() ? fmt::format("{}", value.get_double()) : json::serialize(value));
  }
}

}  // namespace

Result<json::Value> read_yaml(const std::string& text, const std::string& file) {
  json::Value value;
  CARBON_TRY(ontology::with_yaml(text, file, "name", [&](const YAML::Node& document) {
    std::size_t bytes = 0;
    value = value_of(document, bytes, 0);
  }));
  return value;
}

std::string write_yaml(const json::Value& value) {
  YAML::Emitter out;
  emit(out, value, value.as_object().contains("cells") ? 0 : 2);
  return concat(out.c_str(), "\n");
}

}  // namespace carbon::documents
