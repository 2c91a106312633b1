#include "sql/saved_queries.h"

#include "state/names.h"

namespace carbon::sql {
namespace {

using database::Rows;

constexpr std::int64_t max_queries = 500;
constexpr std::size_t max_query_bytes = 100 * kib;

#define SELECT_OWN                                                                                                     \
  "SELECT id, name, namespace, statement, updated_ms, version FROM saved_queries WHERE tenant_id = $1 AND owner_id = " \
  "$2"

SavedQuery query_in(const database::Row& row) {
  return {.id = row[0].id<Uuid>(),
          .name = row[1].text(),
          .space = json::strings_in(json::parse_stored(row[2].text()).value()),
          .text = row[3].text(),
          .updated_ms = row[4].integer(),
          .version = row[5].integer()};
}

Result<void> admit(const catalog::Context& context) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  return view.require_on_tenant(std::nullopt);
}

Failure no_such_query(Uuid id) { return not_found("You have no saved query {}", id.text()); }

/// The statement returns what it has changed.
Result<Rows> changes(const catalog::Context& context, const database::Statement& statement) {
  CARBON_TRY(admit(context));
  CARBON_ASSIGN(const auto transaction, context.catalog().database.begin(database::Mode::write));
  CARBON_ASSIGN(Rows rows, transaction->run(statement));
  CARBON_TRY(transaction->commit());
  return rows;
}

}  // namespace

Result<SavedQuery> save_query(const catalog::Context& context, SavedQuery query) {
  CARBON_TRY(catalog::check_name("query", query.name, context.limits()));
  const std::string space = json::serialize(json::to_array(query.space));
  if (query.text.size() + space.size() > max_query_bytes) {
    return bad_request("A saved query can have {} bytes, and this has {}", max_query_bytes,
                       query.text.size() + space.size());
  }
  const bool is_new = query.id.is_nil();
  if (is_new) query.id = Uuid::random();
  query.updated_ms = context.catalog().clock.now_ms();
  database::Statement write{
      "UPDATE saved_queries SET name = $4, namespace = $5, statement = $6, updated_ms = $7, version = version + 1"
      " WHERE tenant_id = $1 AND owner_id = $2 AND id = $3 AND $8 IN (version, 0) RETURNING version",
      {context.tenant().id, context.caller().id(), query.id, query.name, space, query.text, query.updated_ms,
       is_new ? max_queries : query.version}};
  if (is_new) {
    write.sql =
        "INSERT INTO saved_queries (tenant_id, owner_id, id, name, namespace, statement, updated_ms)"
        " SELECT $1, $2, $3, $4, $5, $6, $7"
        " WHERE (SELECT count(*) FROM saved_queries WHERE tenant_id = $1 AND owner_id = $2) < $8 RETURNING version";
  }
  CARBON_ASSIGN(const Rows saved, changes(context, write));
  if (!saved.empty()) {
    query.version = saved[0][0].integer();
    return query;
  }
  if (is_new) return bad_request("You have {} saved queries, which is the limit; delete one first", max_queries);
  CARBON_TRY(find_query(context, query.id));
  return commit_failed(
      "The query has been saved elsewhere meanwhile, so this was not. Give it another name to keep both");
}

Result<SavedQuery> find_query(const catalog::Context& context, Uuid id) {
  CARBON_TRY(admit(context));
  const database::Statement select{SELECT_OWN " AND id = $3", {context.tenant().id, context.caller().id(), id}};
  CARBON_ASSIGN(const Rows rows, context.catalog().database.read(select));
  if (rows.empty()) return no_such_query(id);
  return query_in(rows.front());
}

Result<catalog::Page<SavedQuery>> list_queries(const catalog::Context& context, const catalog::PageRequest& request) {
  CARBON_TRY(admit(context));
  const std::optional<Uuid> after = request.after.empty() ? Uuid{} : Uuid::parse(request.after);
  if (!after) return catalog::bad_cursor();
  const database::Statement select{SELECT_OWN " AND id > $3 ORDER BY id LIMIT $4",
                                   {context.tenant().id, context.caller().id(), *after, request.limit + 1}};
  CARBON_ASSIGN(const Rows rows, context.catalog().database.read(select));
  catalog::Page<SavedQuery> page(request);
  for (const database::Row& row : rows) page.add(query_in(row), row[0].text());
  return page;
}

Result<void> delete_query(const catalog::Context& context, Uuid id) {
  CARBON_ASSIGN(
      const Rows found,
      changes(context, {"DELETE FROM saved_queries WHERE tenant_id = $1 AND owner_id = $2 AND id = $3 RETURNING id",
                        {context.tenant().id, context.caller().id(), id}}));
  if (found.empty()) return no_such_query(id);
  return {};
}

}  // namespace carbon::sql
