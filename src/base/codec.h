#pragma once

#include <boost/pfr.hpp>

#include <map>
#include <memory>
#include <ranges>
#include <set>

#include "base/ids.h"
#include "base/message.h"

namespace carbon::json {

/// Reads, writes and describes the structs of message.h. They cannot be local, nor in an unnamed namespace.

struct Record;

/// The schemas that have names, collected while an API is described.
struct Schemas {
  Object named;
  bool is_request = false;  ///< what may be null may then be absent too
};

/// Where a value is being read, which its errors say.
struct Place {
  enum class Source : std::uint8_t {
    request,
    query,
    storage,  ///< fields may be missing, or known only to a later Carbon
  };

  std::string_view field;  ///< empty for the whole
  std::string_view within;
  Source source = Source::request;
  bool is_item = false;
  bool is_flat = false;     ///< the object has another struct's fields too
  bool is_partial = false;  ///< no field is required
  std::string_view note;    ///< of the field, as a hint

  Failure must_be(std::string_view expected) const;
};

/// What a struct needs to know of a member's type, with the type erased so that one copy of the code serves all.
struct Codec {
  enum class Empty : std::uint8_t { never, absent, null };
  enum class Shape : std::uint8_t { boolean, integer, list, patch, other };

  Result<void> (*read)(const Value&, void*, const Place&);
  std::optional<Value> (*write)(const void*);  ///< nothing if it is to be left out
  Object (*schema)(Schemas&);
  const Record* (*record)();  ///< gives null unless it holds a struct
  Empty empty;
  Shape shape;
};

struct Record {
  struct Field {
    std::string_view name;
    const Codec* codec = nullptr;
    std::size_t offset = 0;
    bool is_flat = false;
    bool is_optional = false;
    Value initial;  ///< if it is worth describing
    std::string_view note;
    std::optional<About::Range> range;
  };

  /// Throws if `about` names a field that is not there.
  Record(About described, std::vector<Field> all, const void* sample);

  Result<void> read(const Value& value, void* out, const Place& place) const;
  Object write(const void* in) const;
  Object schema(Schemas& schemas) const;
  Object schema(const Field& field, Schemas& schemas) const;
  /// The part of `object` that is its fields.
  Object fields_in(const Object& object) const;

  About about;
  std::vector<Field> members;
  std::vector<Field> fields;  ///< with those of flat members in their place
};

namespace detail {

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept Maybe = is_a<T, std::optional> || is_a<T, Nullable>;
template <class T>
concept List = is_a<T, std::vector> || is_a<T, std::set> || is_a<T, Items>;
template <class T>
concept Word = requires { T::words; };
template <class T>
concept Struct = std::is_aggregate_v<T> && !std::derived_from<T, Uuid> && !is_a<T, Patch> && !List<T>;

Result<std::int64_t> read_integer(const Value& value, const Place& place, std::int64_t least, std::int64_t most);
Result<std::string_view> read_text(const Value& value, const Place& place);
/// In any letter case, and with - and _ alike.
Result<std::size_t> read_choice(const Value& value, const Place& place, std::span<const std::string_view> choices);
std::vector<std::string_view> words_of(std::string_view words);
Object typed(std::string_view type, std::string_view key = {}, Value value = {});
Object choice_of(std::span<const std::string_view> choices);
Object either(std::vector<Object> schemas);
Object named(Schemas& schemas, std::string_view name, Object schema);

template <class Enum>
constexpr AboutEnum<Enum> about_enum(Enum) {
  return {};
}

}  // namespace detail

template <class T>
const Record* record_of();

template <class T>
Value write(const T& in) {
  using namespace detail;
  if constexpr (Maybe<T> || is_a<T, std::shared_ptr>) {
    return in ? json::write(*in) : Value();
  } else if constexpr (is_a<T, Raw>) {
    return in.value;
  } else if constexpr (is_a<T, Patch>) {
    return in.given;
  } else if constexpr (std::derived_from<T, std::string>) {
    return std::same_as<T, Text> && in.empty() ? Value() : Value(std::string_view(in));
  } else if constexpr (std::is_enum_v<T>) {
    return Value(names_of(in)[in]);
  } else if constexpr (List<T>) {
    Array items;
    for (const auto& item : in) items.push_back(json::write(item));
    return items;
  } else if constexpr (is_a<T, std::map>) {
    Object items;
    for (const auto& [key, item] : in) items.emplace(key, json::write(item));
    return items;
  } else if constexpr (requires { in.to_json(); }) {
    return in.to_json();
  } else if constexpr (Struct<T>) {
    return record_of<T>()->write(&in);
  } else if constexpr (requires { in.text(); }) {
    return Value(in.text());
  } else {
    return Value(in);
  }
}

/// For a struct.
template <class T>
Object write_object(const T& in) {
  return std::move(json::write(in).as_object());
}

template <class T>
Result<void> read_into(T& out, const Value& value, Place place) {
  using namespace detail;
  if constexpr (Maybe<T>) {
    return value.is_null() ? Result<void>() : read_into(out.emplace(typename T::value_type{}), value, place);
  } else if constexpr (is_a<T, Raw>) {
    out.value = value;
  } else if constexpr (is_a<T, Patch>) {
    typename T::Whole tried{};
    place.is_partial = true;
    CARBON_TRY(record_of<T>()->read(value, &tried, place));
    out.given = record_of<T>()->fields_in(value.get_object());
  } else if constexpr (std::same_as<T, Object>) {
    if (!value.is_object()) return place.must_be("an object");
    out = value.get_object();
  } else if constexpr (std::same_as<T, bool>) {
    if (!value.is_bool()) return place.must_be("true or false");
    out = value.get_bool();
  } else if constexpr (std::integral<T>) {
    constexpr auto most = std::min<std::uint64_t>(std::numeric_limits<T>::max(), INT64_MAX);
    CARBON_ASSIGN(const std::int64_t number, read_integer(value, place, std::numeric_limits<T>::min(), most));
    out = static_cast<T>(number);
  } else if constexpr (Word<T>) {
    const std::vector<std::string_view> words = words_of(T::words);
    CARBON_ASSIGN(const std::size_t index, read_choice(value, place, words));
    out = words[index];
  } else if constexpr (std::derived_from<T, std::string>) {
    CARBON_ASSIGN(out, read_text(value, place));
  } else if constexpr (std::is_enum_v<T>) {
    const auto by_index = [](std::size_t index) { return static_cast<T>(index); };
    const auto parse = about_enum(T{}).parse;
    CARBON_ASSIGN(out, parse != nullptr ? read_text(value, place).and_then(parse)
                                        : read_choice(value, place, names_of(T{}).names).transform(by_index));
  } else if constexpr (std::derived_from<T, Uuid>) {
    CARBON_ASSIGN(const std::string_view text, read_text(value, place));
    if (!T::parse(text)) return place.must_be(fmt::format("a UUID, not \"{}\"", text));
    out = T::parse(text).value();
  } else if constexpr (List<T>) {
    if (!value.is_array() && !is_a<T, Items>) return place.must_be("an array");
    out.clear();
    place.is_item = true;
    for (const Value& each : value.is_array() ? std::span<const Value>(value.get_array()) : std::span(&value, 1)) {
      typename T::value_type item{};
      CARBON_TRY(read_into(item, each, place));
      out.insert(out.end(), std::move(item));
    }
  } else if constexpr (is_a<T, std::map>) {
    if (!value.is_object()) return place.must_be("an object");
    for (const auto& each : value.get_object())
      CARBON_TRY(read_into(out[each.key()], each.value(), {each.key(), place.field, place.source}));
  } else if constexpr (Struct<T>) {
    CARBON_TRY(record_of<T>()->read(value, &out, place));
    if constexpr (requires { out.validate(); }) {
      if (place.source != Place::Source::storage) return out.validate();
    }
  } else if constexpr (requires { T::from_text(""); }) {
    CARBON_ASSIGN(out, read_text(value, place).and_then(T::from_text));
  } else {
    return internal_error("The field {} is only for answers", place.field);
  }
  return {};
}

/// `what` names the value in errors.
template <class T>
Result<T> read(const Value& value, std::string_view what = "the request") {
  T out{};
  CARBON_TRY(read_into(out, value, {.within = what}));
  return out;
}

/// For what Carbon wrote itself. What is absent stays as in `base`. Throws if it is damaged.
template <class T>
T read_stored(const Value& value, T base = {}) {
  read_into(base, value, {.within = "stored JSON", .source = Place::Source::storage}).value();
  return base;
}

template <class T>
T patched(T base, const Patch<T>& patch) {
  return read_stored(patch.given, std::move(base));
}

template <class T>
Object schema_of(Schemas& schemas) {
  using namespace detail;
  if constexpr (is_a<T, Nullable>) {
    return either({schema_of<typename T::value_type>(schemas), typed("null")});
  } else if constexpr (is_a<T, std::optional>) {
    return schema_of<typename T::value_type>(schemas);
  } else if constexpr (is_a<T, Raw>) {
    return [&]<class... Shapes>(const Raw<Shapes...>&) { return either({schema_of<Shapes>(schemas)...}); }(T());
  } else if constexpr (Struct<T> || is_a<T, Patch> || is_a<T, std::shared_ptr>) {
    return record_of<T>()->schema(schemas);
  } else if constexpr (std::is_enum_v<T>) {
    const std::span<const std::string_view> names = names_of(T{}).names;
    const AboutEnum<T> about = about_enum(T{});
    return named(schemas, about.name, choice_of(names.first(std::min(about.offered, names.size()))));
  } else if constexpr (Word<T>) {
    return choice_of(words_of(T::words));
  } else if constexpr (List<T>) {
    const Object item = schema_of<typename T::value_type>(schemas);
    const Object list = typed("array", "items", item);
    return is_a<T, Items> ? either({list, item}) : list;
  } else if constexpr (is_a<T, std::map>) {
    return typed("object", "additionalProperties", schema_of<typename T::mapped_type>(schemas));
  } else if constexpr (std::same_as<T, bool>) {
    return typed("boolean");
  } else if constexpr (std::is_null_pointer_v<T>) {
    return typed("null");
  } else if constexpr (std::is_arithmetic_v<T>) {
    return typed(std::is_floating_point_v<T> ? "number" : "integer");
  } else if constexpr (std::same_as<T, Text>) {
    return either({typed("string"), typed("null")});
  } else if constexpr (requires { T::pattern; }) {
    return typed("string", "pattern", Value(T::pattern));
  } else if constexpr (requires { T::format; }) {
    return typed("string", "format", Value(T::format));
  } else {
    return typed(std::same_as<T, Object> ? "object" : "string");
  }
}

template <class T>
consteval Codec::Shape shape_of() {
  using enum Codec::Shape;
  if constexpr (detail::Maybe<T>) return shape_of<typename T::value_type>();
  if (std::integral<T>) return std::same_as<T, bool> ? boolean : integer;
  if (detail::List<T>) return list;
  return detail::is_a<T, Patch> ? patch : other;
}

template <class T>
consteval Codec::Empty empty_of() {
  if (detail::is_a<T, std::optional>) return Codec::Empty::absent;
  return detail::is_a<T, Nullable> || std::same_as<T, Text> ? Codec::Empty::null : Codec::Empty::never;
}

template <class T>
inline constexpr Codec codec{
    [](const Value& value, void* out, const Place& place) { return read_into(*static_cast<T*>(out), value, place); },
    [](const void* in) -> std::optional<Value> {
      const T& value = *static_cast<const T*>(in);
      if constexpr (detail::is_a<T, std::optional>) {
        if (!value) return std::nullopt;
      }
      return json::write(value);
    },
    schema_of<T>,
    record_of<T>,
    empty_of<T>(),
    shape_of<T>()};

template <class T>
const Record* record_of() {
  using namespace detail;
  if constexpr (Maybe<T>) {
    return record_of<typename T::value_type>();
  } else if constexpr (is_a<T, Patch>) {
    return record_of<typename T::Whole>();
  } else if constexpr (is_a<T, std::shared_ptr>) {
    return record_of<std::remove_const_t<typename T::element_type>>();
  } else if constexpr (Struct<T>) {
    static const Record record = [] {
      const T sample{};
      About about;
      if constexpr (requires { T::about(); }) about = T::about();
      std::vector<Record::Field> members;
      boost::pfr::for_each_field_with_name(sample, [&]<class Member>(std::string_view name, const Member& member) {
        const auto offset = reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&sample);
        members.emplace_back(name, &codec<Member>, static_cast<std::size_t>(offset));
      });
      return Record(std::move(about), std::move(members), &sample);
    }();
    return &record;
  } else {
    return nullptr;
  }
}

}  // namespace carbon::json
