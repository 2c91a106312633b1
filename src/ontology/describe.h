#pragma once

#include "ontology/model.h"
#include "tables/foreign_outlines.h"

/// The types that a caller may use. The mirror serves only to show that a foreign column is gone.
namespace carbon::ontology {

/// With `words`, only those whose name, synonyms, description or properties have one of them, and the best first.
Result<json::Array> find_types(const catalog::Context& context, std::string_view words,
                               const catalog::ForeignOutlines& mirror);
Result<json::Object> describe_type(const catalog::Context& context, std::string_view name,
                                   const catalog::ForeignOutlines& mirror);

}  // namespace carbon::ontology
