#include "base/json.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.h"

namespace carbon::json {
namespace {

/// Above any depth that a setting can allow, with room for the wrapping that Carbon adds.
constexpr std::size_t stored_depth = 2048;

bool read(const Value& value, bool& out) {
  if (value.is_bool()) out = value.get_bool();
  return value.is_bool();
}

template <std::signed_integral T>
bool read(const Value& value, T& out) {
  if (!value.is_int64() || !std::in_range<T>(value.get_int64())) return false;
  out = static_cast<T>(value.get_int64());
  return true;
}

bool read(const Value& value, std::string& out) {
  if (value.is_string()) out = value.get_string();
  return value.is_string();
}

bool read(const Value& value, const Array*& out) {
  out = value.if_array();
  return out != nullptr;
}

bool read(const Value& value, const Value*& out) {
  out = &value;
  return true;
}

template <class T>
bool read(const Value& value, std::vector<T>& out) {
  return value.is_array() &&
         std::ranges::all_of(value.get_array(), [&](const Value& item) { return read(item, out.emplace_back()); });
}

bool read(const Value& value, Properties& out) {
  return value.is_object() && std::ranges::all_of(value.get_object(), [&](const auto& field) {
           return field.value().is_null() || read(field.value(), out[field.key()]);
         });
}

template <class T>
constexpr std::string_view expected = "an array";
template <>
constexpr std::string_view expected<bool> = "true or false";
template <>
constexpr std::string_view expected<std::int32_t> = "a 32-bit integer";
template <>
constexpr std::string_view expected<std::int64_t> = "a 64-bit integer";
template <>
constexpr std::string_view expected<std::string> = "a string";
template <>
constexpr std::string_view expected<std::vector<std::int32_t>> = "an array of 32-bit integers";
template <>
constexpr std::string_view expected<std::vector<std::int64_t>> = "an array of 64-bit integers";
template <>
constexpr std::string_view expected<std::vector<std::string>> = "an array of strings";
template <>
constexpr std::string_view expected<Properties> = "an object whose values are strings";

void append_canonical(std::string& out, const Value& value) {
  if (const Array* array = value.if_array()) {
    out += '[';
    for (const Value& item : *array) append_canonical(out, item);
    out += ']';
  } else if (const Object* object = value.if_object()) {
    std::map<std::string_view, const Value*> fields;
    for (const auto& field : *object) {
      if (!field.value().is_null()) fields.emplace(field.key(), &field.value());
    }
    out += '{';
    for (const auto& [key, item] : fields) {
      append_quoted(out, key);
      append_canonical(out, *item);
    }
    out += '}';
  } else {
    out.append(json::serialize(value)).push_back(',');
  }
}

/// Eight bytes at a time: subtracting from a byte that is too small sets its high bit.
bool needs_escapes(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
  const auto below = [](std::uint64_t word, std::uint64_t limit) { return (word - (ones * limit)) & ~word; };
  std::uint64_t found = 0;
  const auto look_at = [&](std::size_t at) {
    std::uint64_t word = 0;
    std::memcpy(&word, &text[at], sizeof(word));
    found |= below(word, ' ') | below(word ^ (ones * '"'), 1) | below(word ^ (ones * '\\'), 1);
  };
  if (text.size() < 8)
    return std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; });
  for (std::size_t at = 0; at + 8 < text.size(); at += 8) look_at(at);
  look_at(text.size() - 8);
  return (found & (ones * 0x80)) != 0;
}

}  // namespace

std::string canonical(const Value& value) {
  std::string text;
  append_canonical(text, value);
  return text;
}

Result<Value> parse(std::string_view text, std::size_t max_depth) {
  text = without_bom(text);
  boost::json::parse_options options;
  options.max_depth = max_depth;
  options.numbers = boost::json::number_precision::precise;
  boost::json::parser parser({}, options);
  parser.reset(boost::json::make_shared_resource<boost::json::monotonic_resource>(text.size() + 256));
  boost::system::error_code error;
  const std::size_t read_bytes = parser.write(text.data(), text.size(), error);
  if (error == boost::json::error::too_deep) {
    return bad_request("The JSON is nested too deeply: the limit max_json_depth is {}", max_depth);
  }
  if (error) return bad_request("Invalid JSON at byte {}: {}", read_bytes, error.message());
  return parser.release();
}

Result<Value> parse_stored(std::string_view text) {
  Result<Value> value = parse(text, stored_depth);
  if (!value) return internal_error("Stored JSON is damaged: {}", value.error().message);
  return value;
}

std::string serialize(const Value& value) { return boost::json::serialize(value); }
std::string serialize(const Object& object) { return boost::json::serialize(object); }
std::string serialize(const Array& array) { return boost::json::serialize(array); }

void append_quoted(std::string& out, std::string_view text) {
  if (needs_escapes(text)) {
    out += boost::json::serialize(boost::json::string_view(text));
    return;
  }
  out += '"';
  out += text;
  out += '"';
}

Array to_array(std::span<const std::string> strings) {
  Array array(strings.begin(), strings.end());
  return array;
}

std::vector<std::string> strings_in(const Value& array) {
  std::vector<std::string> strings;
  for (const Value& item : array.as_array()) strings.emplace_back(item.as_string());
  return strings;
}

Object to_object(const Properties& properties) {
  Object object;
  for (const auto& [key, value] : properties) object.emplace(key, value);
  return object;
}

Result<Fields> Fields::of(const Value& value, std::string_view what) {
  if (!value.is_object()) return bad_request("Expected a JSON object for {}", what);
  return Fields(value.get_object(), what);
}

const Value* Fields::find(std::string_view key) const {
  const Value* value = object_->if_contains(key);
  return value != nullptr && !value->is_null() ? value : nullptr;
}

template <class T>
Result<T> Fields::required(std::string_view key) const {
  const Value* value = find(key);
  if (value == nullptr) return bad_request("Missing field \"{}\" in {}", key, what_);
  T out{};
  if (!read(*value, out)) return bad_request("Field \"{}\" in {} must be {}", key, what_, expected<T>);
  return out;
}

template <class T>
Result<std::optional<T>> Fields::optional(std::string_view key) const {
  if (find(key) == nullptr) return std::nullopt;
  CARBON_ASSIGN(T value, required<T>(key));
  return std::optional<T>(std::move(value));
}

template <class T>
Result<T> Fields::value_or(std::string_view key, T fallback) const {
  if (find(key) == nullptr) return fallback;
  return required<T>(key);
}

Result<Fields> Fields::object(std::string_view key) const {
  CARBON_ASSIGN(const Value* value, required<const Value*>(key));
  return of(*value, key);
}

Object Fields::unknown(std::initializer_list<std::string_view> known) const {
  Object rest;
  for (const auto& field : *object_) {
    if (!std::ranges::contains(known, std::string_view(field.key()))) rest.emplace(field.key(), field.value());
  }
  return rest;
}

Result<void> Fields::allow_only(std::initializer_list<std::string_view> known) const {
  for (const auto& field : *object_) {
    const std::string_view key = field.key();
    if (!std::ranges::contains(known, key)) {
      return bad_request("Unknown field \"{}\" in {}{}", key, what_, did_you_mean(key, known));
    }
  }
  return {};
}

#define CARBON_FIELD_TYPE(T)                                                     \
  template Result<T> Fields::required<T>(std::string_view) const;                \
  template Result<std::optional<T>> Fields::optional<T>(std::string_view) const; \
  template Result<T> Fields::value_or<T>(std::string_view, T) const

CARBON_FIELD_TYPE(bool);
CARBON_FIELD_TYPE(std::int32_t);
CARBON_FIELD_TYPE(std::int64_t);
CARBON_FIELD_TYPE(std::string);
CARBON_FIELD_TYPE(std::vector<std::int32_t>);
CARBON_FIELD_TYPE(std::vector<std::int64_t>);
CARBON_FIELD_TYPE(std::vector<std::string>);
CARBON_FIELD_TYPE(Properties);
CARBON_FIELD_TYPE(const Array*);
CARBON_FIELD_TYPE(const Value*);

}  // namespace carbon::json
