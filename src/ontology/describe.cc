#include "ontology/describe.h"

#include <algorithm>

#include "base/text.h"
#include "base/words.h"
#include "ontology/lens.h"

namespace carbon::ontology {
namespace {

/// What the model leaves unsaid comes from the catalog's labels, and then from the table's comments.
json::Value first_said(std::initializer_list<std::string_view> texts) {
  const auto* found = std::ranges::find_if_not(texts, &std::string_view::empty);
  return found != texts.end() ? json::Value(*found) : json::Value();
}

json::Object property_json(const Lens& lens, const ObjectType& type, const Property& property) {
  const std::optional<Tables::Found> found = lens.tables().find(type.table, property.column);
  const catalog::LabelsPtr labels = lens.view().state().labels(type.table.id);
  const auto label = labels->columns.find(property.column.field_id);
  const std::string comment = found && found->field != nullptr ? found->field->field->doc.value_or("") : "";
  const std::optional<access::Mask> mask = lens.mask_on(type.table, property.column);
  return {{"name", property.name},
          {"type", found ? name_of(found->type) : property.column.type},
          {"description", first_said({property.notes.description,
                                      label != labels->columns.end() ? label->second.description : "", comment})},
          {"synonyms", json::to_array(property.notes.synonyms)},
          {"mask", json::unless_empty(mask ? access::mask_names[*mask] : "")}};
}

json::Object type_json(const Lens& lens, const ObjectType& type) {
  json::Array properties;
  for (const Property& property : type.properties) properties.emplace_back(property_json(lens, type, property));
  json::Array links;
  for (const Hop& hop : lens.hops_from(type)) {
    links.emplace_back(json::Object{{"name", hop.name},
                                    {"to", hop.to->name},
                                    {"cardinality", cardinality_names[hop.cardinality]},
                                    {"reverse", hop.reverse},
                                    {"description", json::unless_empty(hop.link->description)}});
  }
  const catalog::Columns* columns = lens.tables().columns_of(type.table);
  return {{"name", type.name},
          {"description", first_said({type.notes.description, lens.view().state().labels(type.table.id)->description,
                                      columns != nullptr ? columns->outline.comment : ""})},
          {"synonyms", json::to_array(type.notes.synonyms)},
          {"key", json::to_array(type.key)},
          {"title", json::unless_empty(type.title)},
          {"broken", json::nullable(lens.tables().fault_of(type))},
          {"properties", properties},
          {"links", links}};
}

/// Either may be the other's start, so that a plural finds its singular.
bool has_word(const json::Value& text, std::string_view wanted) {
  if (const json::Array* texts = text.if_array())
    return std::ranges::any_of(*texts, [&](const json::Value& each) { return has_word(each, wanted); });
  return text.is_string() &&
         std::ranges::any_of(words_in(with_humps_apart(text.get_string())), [&](const std::string& word) {
           const auto common = static_cast<std::size_t>(std::ranges::mismatch(word, wanted).in1 - word.begin());
           return common == wanted.size() || (common >= 4 && common + 1 >= word.size() && common + 3 >= wanted.size());
         });
}

int score_of(const json::Value& described, std::string_view word) {
  if (has_word(described.at("name"), word) || has_word(described.at("synonyms"), word)) return 4;
  return has_word(described.at("description"), word) ? 1 : 0;
}

}  // namespace

Result<json::Array> find_types(const catalog::Context& context, std::string_view words,
                               const catalog::ForeignOutlines& mirror) {
  if (words.size() > kib) return bad_request("A search can have at most {} bytes", kib);
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const Lens lens, Lens::of(view, mirror));
  const std::vector<std::string> wanted = words_in(words);
  std::multimap<int, json::Value, std::greater<>> ranked;
  for (const ObjectType* type : lens.types()) {
    json::Value described = type_json(lens, *type);
    int score = 0;
    for (const std::string& word : wanted) {
      int best = 3 * score_of(described, word);
      for (const json::Value& property : described.at("properties").as_array())
        best = std::max(best, score_of(property, word));
      score += best;
    }
    if (score > 0 || wanted.empty()) ranked.emplace(score, std::move(described));
  }
  json::Array found;
  for (auto& each : ranked) found.push_back(std::move(each.second));
  return found;
}

Result<json::Object> describe_type(const catalog::Context& context, std::string_view name,
                                   const catalog::ForeignOutlines& mirror) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const Lens lens, Lens::of(view, mirror));
  CARBON_ASSIGN(const ObjectType* type, lens.find_type(name));
  return type_json(lens, *type);
}

}  // namespace carbon::ontology
