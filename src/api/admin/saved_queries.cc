#include "sql/saved_queries.h"

#include "api/admin/routes.h"
#include "sql/protocol.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace saved_query_handlers {

struct NewSavedQuery {
  std::string name;
  std::string statement;
  SqlNamespace space;
  std::optional<std::int64_t> version;

  static About about() {
    return {.name = "NewSavedQuery",
            .defaults = "namespace",
            .notes = {{"version", "Of the one that it replaces. If that has another by now, the answer is 409"}}};
  }
};

struct SavedQuery {
  Uuid id;
  std::string name;
  std::string statement;
  Strings space;
  Time updated_at;
  std::int64_t version = 0;

  static About about() { return {.name = "SavedQuery"}; }
};

SavedQuery shown(const sql::SavedQuery& saved) {
  return {saved.id, saved.name, saved.text, saved.space, saved.updated_ms, saved.version};
}

Result<Uuid> id_in(const std::string& typed) {
  const std::optional<Uuid> id = Uuid::parse(typed);
  if (!id || id->is_nil()) return not_found("You have no saved query {}", typed);
  return *id;
}

Result<SavedQuery> save(const Context& context, Uuid id, const NewSavedQuery& request) {
  CARBON_ASSIGN(const Strings space, levels_of(request.space));
  sql::Query checked{request.statement, space};
  CARBON_TRY(checked.validate());
  return sql::save_query(context, {id, request.name, space, checked.text, 0, request.version.value_or(0)})
      .transform(shown);
}

Result<SavedQuery> create(const Context& context, const NewSavedQuery& request) { return save(context, {}, request); }

Result<SavedQuery> replace(const Context& context, const std::string& id, const NewSavedQuery& request) {
  return id_in(id).and_then([&](Uuid found) { return save(context, found, request); });
}

Result<SavedQuery> get(const Context& context, const std::string& id) {
  return id_in(id).and_then([&](Uuid found) { return sql::find_query(context, found); }).transform(shown);
}

Result<Page<SavedQuery>> list(const Context& context, const PageRequest& request) {
  CARBON_ASSIGN(const auto page, sql::list_queries(context, request));
  return page.map(shown);
}

Result<void> erase(const Context& context, const std::string& id) {
  return id_in(id).and_then([&](Uuid found) { return sql::delete_query(context, found); });
}

}  // namespace saved_query_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_saved_query_routes(const Scope& tenant) {
  using namespace saved_query_handlers;
  tenant.add({"POST", "/sql/queries", "query.save", "saveQuery", "Keep a statement for later; only its owner sees it"},
             create);
  tenant.add({"GET", "/sql/queries", "query.list", "listSavedQueries", "The caller's saved queries", "queries"}, list);
  tenant.add({"GET", "/sql/queries/{id}", "query.get", "getSavedQuery", "One saved query"}, get);
  tenant.add({"PUT", "/sql/queries/{id}", "query.save", "replaceSavedQuery", "Replace it"}, replace);
  tenant.add({"DELETE", "/sql/queries/{id}", "query.delete", "deleteSavedQuery", "Delete it"}, erase);
}

}  // namespace carbon::api::admin
