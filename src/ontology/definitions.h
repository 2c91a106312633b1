#pragma once

#include "ontology/model.h"
#include "tables/foreign_outlines.h"

/// Setting a tenant's model. All of it needs CATALOG_MANAGE_CONTENT on the tenant.
namespace carbon::ontology {

/// `yaml`, `version`, and the `faults` of what is broken.
Result<json::Object> export_model(const catalog::Context& context, const catalog::ForeignOutlines& mirror);

/// Replaces the whole model by the API's request, and gives the `differences` and the `version`.
Result<json::Object> apply_model(const catalog::Context& context, const json::Fields& request);

}  // namespace carbon::ontology
