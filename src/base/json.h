#pragma once

#include <boost/json/value.hpp>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace carbon {

using Properties = std::map<std::string, std::string, std::less<>>;

namespace json {

using Value = boost::json::value;
using Object = boost::json::object;
using Array = boost::json::array;

/// The value lives in an arena of its own, which copies share unless they are given other storage. Integers of 64 bits
/// stay exact, and a leading byte order mark is skipped. Fails with bad_request, naming the position or the limit.
Result<Value> parse(std::string_view text, std::size_t max_depth);
/// For JSON that Carbon wrote itself, which stays readable whatever the limit is set to later.
Result<Value> parse_stored(std::string_view text);

std::string serialize(const Value& value);
std::string serialize(const Object& object);
std::string serialize(const Array& array);
/// Not JSON, but the same text for equal values, whatever the order of their fields and whether absent ones are null.
std::string canonical(const Value& value);
/// Appends `text` as a JSON string, quotes included.
void append_quoted(std::string& out, std::string_view text);

Array to_array(std::span<const std::string> strings);
/// The reverse, for what Carbon stored. It throws on anything else.
std::vector<std::string> strings_in(const Value& array);
Object to_object(const Properties& properties);

/// The value, or null.
template <class T>
Value nullable(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

/// A 64-bit id as a string, since JavaScript would round it; or null.
inline Value exact(std::optional<std::int64_t> id) { return id ? Value(std::to_string(*id)) : Value(); }

/// The text, or null if it is empty.
inline Value unless_empty(std::string_view text) { return text.empty() ? Value() : Value(text); }

/// Typed access to the fields of an object, with errors that name the field. Null counts as absent. It borrows the
/// object and `what`. T is one of bool, int32_t, int64_t, string, a vector of one of the last three, Properties,
/// `const Array*` and `const Value*`.
class Fields {
 public:
  /// `what` names the object in errors: "a snapshot".
  static Result<Fields> of(const Value& value, std::string_view what);

  template <class T>
  Result<T> required(std::string_view key) const;
  template <class T>
  Result<std::optional<T>> optional(std::string_view key) const;
  /// The field, or `fallback` if it is absent.
  template <class T>
  Result<T> value_or(std::string_view key, T fallback = {}) const;
  /// A field that must be an object; `key` then names it in errors.
  Result<Fields> object(std::string_view key) const;

  /// Null if absent.
  const Value* find(std::string_view key) const;
  /// A copy, outside the arena, of the fields that are not `known`.
  Object unknown(std::initializer_list<std::string_view> known) const;
  /// Fails if there is a field that is not `known`, suggesting the nearest.
  Result<void> allow_only(std::initializer_list<std::string_view> known) const;

 private:
  Fields(const Object& object, std::string_view what) : object_(&object), what_(what) {}

  const Object* object_;
  std::string_view what_;
};

}  // namespace json
}  // namespace carbon
