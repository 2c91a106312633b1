#include "ontology/definitions.h"

#include "base/text.h"
#include "ontology/yaml.h"

namespace carbon::ontology {

Result<json::Object> export_model(const catalog::Context& context, const catalog::ForeignOutlines& mirror) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(view.require_on_tenant(access::Privilege::catalog_manage_content));
  CARBON_ASSIGN(const Model model, read_model(context));
  CARBON_ASSIGN(const Tables tables, Tables::of(view, model.sources(), mirror));
  json::Array faults;
  for (const ObjectType& type : model.types) {
    if (const auto fault = tables.fault_of(type))
      faults.emplace_back(concat("The type ", type.name, " is broken. ", *fault));
  }
  for (const Link& link : model.links) {
    if (const auto fault = tables.fault_of(link, model))
      faults.emplace_back(concat("The link ", link.from, ".", link.name, " is broken. ", *fault));
  }
  return json::Object{{"version", model.version}, {"yaml", write_yaml(model, tables)}, {"faults", faults}};
}

Result<json::Object> apply_model(const catalog::Context& context, const json::Fields& request) {
  CARBON_ASSIGN(const catalog::View first, context.view());
  CARBON_TRY(first.require_on_tenant(access::Privilege::catalog_manage_content));
  CARBON_TRY(request.allow_only({"yaml", "file", "dry_run", "version"}));
  CARBON_ASSIGN(const std::string text, request.required<std::string>("yaml"));
  CARBON_ASSIGN(const std::string file, request.value_or<std::string>("file", "model"));
  CARBON_ASSIGN(const bool dry_run, request.value_or("dry_run", false));
  CARBON_ASSIGN(const Model before, read_model(context));
  CARBON_ASSIGN(const std::int64_t expected, request.value_or("version", before.version));
  const auto overtaken = [] {
    return commit_failed("Someone has changed the ontology meanwhile; look at the difference again");
  };
  if (expected != before.version) return overtaken();
  CARBON_ASSIGN(Model model, read_yaml(context, text, file));
  CARBON_ASSIGN(const catalog::View view, context.view());
  std::vector<const Source*> sources = model.sources();
  sources.append_range(before.sources());
  CARBON_ASSIGN(const Tables tables, Tables::of(view, sources));
  const json::Array changes = json::to_array(differences(before, model, tables));
  // Their order is stored too, and is no difference worth showing.
  const bool stores = !dry_run && (!changes.empty() || write_yaml(before, tables) != write_yaml(model, tables));
  model.version = before.version + (stores ? 1 : 0);
  const auto edit = [&](catalog::Change& change) -> Result<void> {
    CARBON_TRY(change.require_on_tenant(access::Privilege::catalog_manage_content));
    CARBON_ASSIGN(const database::Rows rows, change.draft().transaction().run(select_model(context.tenant().id)));
    if ((rows.empty() ? 0 : rows[0][0].integer()) != before.version) return overtaken();
    change.draft().write(store_model(context.tenant().id, model));
    change.record({.type = "ontology.applied", .detail = {{"version", model.version}, {"differences", changes}}});
    return {};
  };
  if (stores) CARBON_TRY(context.change(edit));
  return json::Object{{"version", model.version}, {"differences", changes}};
}

}  // namespace carbon::ontology
