#include "base/codec.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace carbon::json {
namespace {

using Field = Record::Field;

bool lists(std::string_view names, std::string_view name) {
  return std::ranges::contains(detail::words_of(names), name);
}

std::optional<std::string_view> refusal_of(const About& about, std::string_view name) {
  const auto found =
      std::ranges::find_if(about.refused, [&](const About::Note& each) { return lists(each.field, name); });
  return found != about.refused.end() ? std::optional(found->text) : std::nullopt;
}

Field& field_named(std::vector<Field>& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) throw std::logic_error(concat("A message has no field ", name));
  return *found;
}

std::string spelling_of(std::string_view word) {
  std::string plain = to_lower(trim(word));
  std::ranges::replace(plain, '-', '_');
  return plain;
}

Result<void> check_names(const Record& record, const Object& object, const Place& place, std::string_view title) {
  if (place.is_flat || place.source == Place::Source::storage) return {};
  for (const auto& [name, value] : object) {
    if (place.source == Place::Source::query) continue;
    const std::string_view key = name;
    if (std::ranges::contains(record.fields, key, &Field::name)) continue;
    if (const auto reason = refusal_of(record.about, key)) return bad_request("{}", *reason);
    const std::vector known(std::from_range, record.fields | std::views::transform(&Field::name));
    return bad_request("Unknown field \"{}\" in {}{}", key, title, did_you_mean(key, known));
  }
  if (place.is_partial) return {};
  for (const Field& field : record.fields) {
    const Value* given = object.if_contains(field.name);
    const bool is_required = !field.is_optional && field.codec->empty == Codec::Empty::never;
    if (is_required && (given == nullptr || given->is_null()))
      return bad_request("Missing field \"{}\" in {}", field.name, title);
  }
  return {};
}

}  // namespace

Failure Place::must_be(std::string_view expected) const {
  if (field.empty()) return bad_request("Expected {} for {}", expected, within);
  if (source == Source::query) return bad_request("The parameter {} must be {}", field, expected);
  if (!is_item) return bad_request("Field \"{}\" in {} must be {}", field, within, expected);
  return bad_request("Each item of the field \"{}\" in {} must be {}{}{}", field, within, expected,
                     note.empty() ? "" : ". ", note);
}

Record::Record(About described, std::vector<Field> all, const void* sample)
    : about(std::move(described)), members(std::move(all)) {
  for (const auto& [member, name] : about.renamed) field_named(members, member).name = name;
  for (const std::string_view name : detail::words_of(about.flat)) field_named(members, name).is_flat = true;
  for (const About::Range& range : about.ranges) field_named(members, range.field).range = range;
  for (Field& member : members) {
    if (member.name == "space") member.name = "namespace";
    member.is_flat = member.is_flat || (member.codec->shape == Codec::Shape::patch);
    member.is_optional = about.defaults == "*" || member.codec->empty == Codec::Empty::absent;
    if (!member.is_flat) {
      fields.push_back(member);
      continue;
    }
    for (Field inner : member.codec->record()->fields) {
      inner.is_optional = inner.is_optional || member.is_optional || member.codec->shape == Codec::Shape::patch;
      fields.push_back(std::move(inner));
    }
  }
  for (const std::string_view name : detail::words_of(about.defaults == "*" ? "" : about.defaults)) {
    Field& field = field_named(fields, name);
    field.is_optional = true;
    const Value initial =
        field.codec->write(static_cast<const char*>(sample) + field_named(members, name).offset).value();
    if (!initial.is_structured() && initial != "") field.initial = initial;
  }
  for (const std::string_view name : detail::words_of(about.required)) field_named(fields, name).is_optional = false;
  for (const auto& [name, text] : about.notes) field_named(fields, name).note = text;
  for (Field& member : members) member.note = member.is_flat ? "" : field_named(fields, member.name).note;
  const auto is_omitted = [&](const Field& field) {
    return lists(about.omitted, field.name) || refusal_of(about, field.name);
  };
  std::erase_if(members, is_omitted);
  std::erase_if(fields, is_omitted);
}

Result<void> Record::read(const Value& value, void* out, const Place& place) const {
  if (!value.is_object()) return place.must_be("a JSON object");
  const std::string title(place.field.empty() ? place.within : concat(place.is_item ? "an item of " : "", place.field));
  CARBON_TRY(check_names(*this, value.get_object(), place, title));
  for (const Field& member : members) {
    const Value own = member.is_flat && !about.omitted.empty() ? fields_in(value.get_object()) : Value();
    const Value* given = value.get_object().if_contains(member.name);
    if (member.is_flat) given = own.is_null() ? &value : &own;
    if (given == nullptr || given->is_null()) continue;
    const Place inner{.field = member.is_flat ? "" : member.name,
                      .within = title,
                      .source = place.source,
                      .is_flat = member.is_flat,
                      .note = member.note};
    if (member.range && place.source != Place::Source::storage)
      CARBON_TRY(detail::read_integer(*given, inner, member.range->least, member.range->most));
    CARBON_TRY(member.codec->read(*given, static_cast<char*>(out) + member.offset, inner));
  }
  return {};
}

Object Record::write(const void* in) const {
  Object object(fields.size());
  for (const Field& member : members) {
    std::optional<Value> value = member.codec->write(static_cast<const char*>(in) + member.offset);
    if (!value) continue;
    if (!member.is_flat) {
      object.emplace(member.name, *std::move(value));
      continue;
    }
    for (auto& inner : value->as_object()) object.emplace(inner.key(), std::move(inner.value()));
  }
  return object;
}

Object Record::fields_in(const Object& object) const {
  Object own;
  for (const Field& field : fields) {
    if (const Value* given = object.if_contains(field.name)) own.emplace(field.name, *given);
  }
  return own;
}

Object Record::schema(const Field& field, Schemas& schemas) const {
  Object schema = field.codec->schema(schemas);
  if (about.takes_null && field.is_optional) schema = detail::either({schema, detail::typed("null")});
  if (field.range) schema["minimum"] = field.range->least;
  if (field.range && field.range->most != INT64_MAX) schema["maximum"] = field.range->most;
  if (!field.initial.is_null()) schema["default"] = field.initial;
  if (!field.note.empty()) schema["description"] = field.note;
  return schema;
}

Object Record::schema(Schemas& schemas) const {
  Object properties;
  Array required;
  for (const Field& field : fields) {
    properties[field.name] = schema(field, schemas);
    if (!field.is_optional && (!schemas.is_request || field.codec->empty == Codec::Empty::never))
      required.emplace_back(field.name);
  }
  Object whole{{"type", "object"}, {"properties", properties}, {"required", required}, {"additionalProperties", false}};
  if (!about.description.empty()) whole["description"] = about.description;
  return detail::named(schemas, about.name, std::move(whole));
}

namespace detail {

Result<std::int64_t> read_integer(const Value& value, const Place& place, std::int64_t least, std::int64_t most) {
  if (value.is_int64() && value.get_int64() >= least && value.get_int64() <= most) return value.get_int64();
  if (least == INT64_MIN) return place.must_be("a 64-bit integer");
  const std::string upto = most == INT64_MAX ? "" : fmt::format(" to {}", most);
  const std::string given = value.is_structured() ? "" : ", not " + json::serialize(value);
  return place.must_be(fmt::format("a whole number from {}{}{}", least, upto, given));
}

Result<std::string_view> read_text(const Value& value, const Place& place) {
  if (!value.is_string()) return place.must_be("a string");
  return value.get_string();
}

Result<std::size_t> read_choice(const Value& value, const Place& place, std::span<const std::string_view> choices) {
  CARBON_ASSIGN(const std::string_view text, read_text(value, place));
  const auto found = std::ranges::find(choices, spelling_of(text), spelling_of);
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  if (choices.size() <= 2) return place.must_be(fmt::format("{}, not \"{}\"", fmt::join(choices, " or "), text));
  return place.must_be(fmt::format("one of {}, not \"{}\"", fmt::join(choices, ", "), text));
}

std::vector<std::string_view> words_of(std::string_view words) {
  return words.empty() ? std::vector<std::string_view>() : split(words, ' ');
}

Object typed(std::string_view type, std::string_view key, Value value) {
  Object schema{{"type", type}};
  if (!key.empty()) schema[key] = std::move(value);
  return schema;
}

Object choice_of(std::span<const std::string_view> choices) {
  return typed("string", "enum", Array(choices.begin(), choices.end()));
}

Object either(std::vector<Object> schemas) {
  if (schemas.size() < 2) return schemas.empty() ? Object() : std::move(schemas.front());
  return {{"anyOf", Array(schemas.begin(), schemas.end())}};
}

Object named(Schemas& schemas, std::string_view name, Object schema) {
  if (name.empty()) return schema;
  const Value& kept = schemas.named.emplace(name, schema).first->value();
  if (kept != schema) throw std::logic_error(concat("Two different schemas have the name ", name));
  return {{"$ref", concat("#/components/schemas/", name)}};
}

}  // namespace detail

}  // namespace carbon::json
