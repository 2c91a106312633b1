#pragma once

#include "ontology/model.h"
#include "tables/foreign_outlines.h"

/// The types that a caller may use. The mirror serves only to show that a foreign column is gone.
namespace carbon::ontology {

struct ShownType {
  struct Property {
    std::string name;
    std::string type;
    json::Text description;
    std::vector<std::string> synonyms;
    json::Text mask;

    static json::About about() {
      return {.notes = {{"type", "As Iceberg names it"}, {"mask", "What a policy does to its values for this caller"}}};
    }
  };

  struct Link {
    std::string name;
    std::string to;
    Cardinality cardinality{};
    std::string reverse;
    json::Text description;
  };

  std::string name;
  json::Text description;
  std::vector<std::string> synonyms;
  std::vector<std::string> key;
  json::Text title;
  json::Nullable<std::string> broken;
  std::vector<Property> properties;
  std::vector<Link> links;

  static json::About about() { return {.name = "ObjectType", .notes = {{"broken", "Why it cannot be queried"}}}; }
};

/// With `words`, only those whose name, synonyms, description or properties have one of them, and the best first.
Result<std::vector<ShownType>> find_types(const catalog::Context& context, std::string_view words,
                                          const catalog::ForeignOutlines& mirror);
Result<ShownType> describe_type(const catalog::Context& context, std::string_view name,
                                const catalog::ForeignOutlines& mirror);

}  // namespace carbon::ontology
