#include "api/admin/routes.h"
#include "connections/tables.h"
#include "mirror/store.h"
#include "search/search.h"
#include "tables/labels.h"
#include "tables/rebuild_facts.h"
#include "tables/schema_history.h"
#include "tables/totals.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace fact_handlers {

Result<catalog::EditedLabels> label(const Context& context, const catalog::LabelEdit& request) {
  const auto needed =
      request.on.table ? access::Privilege::table_write_properties : access::Privilege::namespace_create;
  CARBON_TRY(connections::enroll(context, request.on, needed));
  return catalog::edit_labels(context, request, mirror::outlines_in(context.catalog().database));
}

struct Search {
  std::string q;
  Strings tag;
  Strings owner;
  Strings tier;
  std::size_t limit = 20;

  static About about() {
    return {.defaults = "q tag owner tier limit",
            .ranges = {{"limit", 1, 1000}},
            .notes = {{"q", "Each word must start a word of the object's"}, {"tier", "A claim"}}};
  }
};

Result<search::Results> find(Call& call, const Parameters<Search>& asked, const Parameters<InNamespace>& within) {
  search::SearchRequest request{.text = asked.q, .space = within.space.path, .limit = asked.limit};
  for (const auto& [field, values] : {std::pair{"tag", asked.tag}, {"owner", asked.owner}, {"tier", asked.tier}}) {
    for (const std::string& value : values) request.filters.emplace_back(field, value);
  }
  return search::search(call.context, call.service.indexes, request);
}

}  // namespace fact_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_fact_routes(const Scope& tenant) {
  using namespace fact_handlers;
  tenant.add({"GET", "/facts", "facts.read", "getTotals",
              "The totals and labels of a namespace or the tenant, and of each namespace directly below"},
             [](const Context& context, const Parameters<InNamespace>& asked) {
               return catalog::totals_of(context, asked.space.path);
             });
  tenant.add({"POST", "/facts/rebuild", "facts.rebuild", "rebuildFacts",
              "Derive a page of tables' facts again, and mend those that differ"},
             [](const Context& context, const PageRequest& page, const DryRun& request) {
               return catalog::rebuild(context, page, !request.dry_run);
             });
  tenant.add(
      {"GET", "/tables/{id}/columns", "table.columns", "listColumns", "Its columns, with their labels", "columns"},
      catalog::describe_columns);
  tenant.add({"GET", "/tables/{id}/schemas", "table.schemas", "listSchemas",
              "Each schema that it has had, oldest first", "schemas"},
             catalog::schema_history);
  tenant.add(
      {"POST", "/labels", "labels.set", "setLabels", "Change the labels of a namespace, a table, a view or a column"},
      label);
  tenant.add(
      {"GET", "/search", "search", "search", "The namespaces, tables and views that have all the words, best first"},
      find);
}

}  // namespace carbon::api::admin
