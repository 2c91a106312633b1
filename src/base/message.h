#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

namespace carbon::json {

/// A request or an answer is declared once, as a plain struct. codec.h derives its reading, its writing and its schema.
///
/// A member is a field of the same name, except that `space` is `namespace`. It can be a bool, a number, a string, a
/// UUID, an enum with names_of(), a list, a map, another such struct, or one of the types below. A std::optional is
/// left out when it is empty. In a request, null counts as absent and an unknown field is refused.
///
/// A struct may also have:
///   static About about();        what its members cannot say
///   Result<void> validate();     called once a request has been read into it
///   Object to_json() const;      in place of the derived writing

/// Lists of fields are names with spaces between them.
struct About {
  struct Note {
    std::string_view field;
    std::string_view text;
  };
  struct Range {
    std::string_view field;
    std::int64_t least = 0;
    std::int64_t most = INT64_MAX;
  };

  std::string_view name;  ///< in the API's description; without one it is described where it is used
  std::string_view description;
  std::string_view flat;      ///< structs whose fields are this one's own
  std::string_view defaults;  ///< may be left out, and keep their initial values; `*` for all
  std::string_view required;  ///< of a Patch's fields
  std::string_view omitted;   ///< are no fields
  bool takes_null = false;    ///< null has a meaning in its Patch
  std::vector<Note> renamed;  ///< by the member's name
  std::vector<Note> refused;  ///< lists of fields that it lacks, each with the reason
  std::vector<Range> ranges;
  std::vector<Note> notes;
};

/// Null when it is empty.
template <class T>
struct Nullable : std::optional<T> {
  using std::optional<T>::optional;
  Nullable(std::optional<T> value) : std::optional<T>(std::move(value)) {}
};

/// Null when it is empty.
struct Text : std::string {
  using std::string::string;
  Text(std::string text) : std::string(std::move(text)) {}
  Text(std::string_view text) : std::string(text) {}
};

/// A list. In a request, one item may stand for a list of one.
template <class T>
struct Items : std::vector<T> {};

// A type with text() is written as that string, and one with from_text() is read from a string.

struct Time {
  static constexpr std::string_view format = "date-time";
  Time(std::int64_t time_ms = 0) : ms(time_ms) {}
  std::string text() const;
  std::int64_t ms;
};

/// A 64-bit id, which JavaScript would round if it were a number.
struct BigId {
  BigId(std::int64_t number = 0) : value(number) {}
  static Result<BigId> from_text(std::string_view text);
  std::string text() const { return std::to_string(value); }
  std::int64_t value;
};

/// Where a listing goes on. Clients hold it as hex digits.
struct Cursor {
  Cursor(std::string last_key = {}) : key(std::move(last_key)) {}
  static Result<Cursor> from_text(std::string_view text);
  std::string text() const;
  std::string key;
};

template <std::size_t Size>
struct Words {
  consteval Words(const char (&words)[Size]) { std::ranges::copy(words, letters.begin()); }  // NOLINT(*-c-arrays)
  std::array<char, Size> letters{};
};

/// One of a few words, where an enum would serve nothing else.
template <Words Allowed>
struct OneOf : std::string {
  static constexpr std::string_view words{Allowed.letters.data()};
  using std::string::string;
  OneOf(std::string word) : std::string(std::move(word)) {}
  OneOf(std::string_view word) : std::string(word) {}
};

/// An enum gives this from a function `about_enum(Enum)` beside it, if it needs to.
template <class Enum>
struct AboutEnum {
  std::string_view name;
  Result<Enum> (*parse)(std::string_view) = nullptr;  ///< for other spellings, or a better refusal
  std::size_t offered = SIZE_MAX;                     ///< how many of its first values the API has
};

/// JSON that is passed through as it is, and described as one of the shapes. With none it is anything.
template <class... Shapes>
struct Raw {
  Raw() = default;
  Raw(Value json) : value(std::move(json)) {}
  Raw(Object json) : value(std::move(json)) {}
  Raw(Array json) : value(std::move(json)) {}
  Value value;
};

/// Those of T's fields that a request has given. As a member, it is flat.
template <class T>
struct Patch {
  using Whole = T;
  bool has(std::string_view field) const { return given.contains(field) && !given.at(field).is_null(); }
  Object given;
};

}  // namespace carbon::json
