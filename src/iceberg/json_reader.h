#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/unknown_fields.h"

namespace carbon::iceberg {

/// Reads one JSON object into a struct, in a single initializer. It remembers which keys were asked for, so the rest
/// can be kept. After a failure the getters give empty values, and `finish` gives the first error. Null counts as
/// absent. It borrows the object, `what` and the keys.
class JsonReader {
 public:
  template <class T>
  using Parser = Result<T> (*)(const json::Value&);

  /// `what` names the object in errors: "a snapshot".
  JsonReader(const json::Value& value, std::string_view what);

  /// T is one of the types that json::Fields reads.
  template <class T>
  T required(std::string_view key);
  template <class T>
  std::optional<T> optional(std::string_view key) {
    if (!has(key)) return std::nullopt;
    return required<T>(key);
  }
  template <class T>
  T value_or(std::string_view key, T fallback = {}) {
    if (!has(key)) return fallback;
    return required<T>(key);
  }

  template <class T>
  T required(std::string_view key, Parser<T> parse) {
    const auto* value = required<const json::Value*>(key);
    return value != nullptr ? take(parse(*value)) : T{};
  }
  template <class T>
  std::vector<T> required_list(std::string_view key, Parser<T> parse) {
    std::vector<T> items;
    const auto* array = required<const json::Array*>(key);
    if (array == nullptr) return items;
    for (const json::Value& item : *array) {
      if (error_) break;
      items.push_back(take(parse(item)));
    }
    return items;
  }
  /// Empty if absent.
  template <class T>
  std::vector<T> list(std::string_view key, Parser<T> parse) {
    return has(key) ? required_list(key, parse) : std::vector<T>();
  }

  /// A required string that must be one of two words, in any letter case. True for the second.
  bool choice(std::string_view key, std::string_view first, std::string_view second);

  /// Asking makes the key a known one.
  bool has(std::string_view key);
  /// Makes keys known without reading them.
  void ignore(std::initializer_list<std::string_view> keys);
  /// The members that nobody has asked for so far.
  UnknownFields rest() const;

  /// Unwraps the result of a further step, whose failure becomes the reader's.
  template <class T>
  T take(Result<T> result) {
    if (result) return *std::move(result);
    fail(Failure(std::move(result).error()));
    return T{};
  }
  void fail(Failure failure);

  Result<void> status() const;
  template <class T>
  Result<T> finish(T value) const {
    if (error_) return Failure(*error_);
    return value;
  }

 private:
  void note(std::string_view key);

  const json::Object* object_;
  std::optional<json::Fields> fields_;  ///< Empty once there is an error.
  std::vector<std::string_view> known_;
  std::optional<Error> error_;
};

}  // namespace carbon::iceberg
