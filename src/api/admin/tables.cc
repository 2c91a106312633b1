#include "api/admin/routes.h"
#include "auth/restrictions.h"
#include "base/text.h"
#include "quality/tiers.h"
#include "tables/inspect.h"
#include "tables/labels.h"
#include "tables/lifecycle.h"
#include "tables/totals.h"

namespace carbon::api::admin {
namespace {
namespace table_handlers {

Result<json::Object> to_json(const catalog::View& view, const catalog::TableInfo& info) {
  const catalog::Table& table = *info.table;
  CARBON_ASSIGN(const json::Value tier, quality::standing_of(view, table));
  json::Object out{{"id", table.id_text()},
                   {"kind", catalog::kind_names[table.kind]},
                   {"namespace", json::to_array(info.name.space)},
                   {"name", info.name.leaf},
                   {"location", table.location},
                   {"metadata_location", table.metadata_file},
                   {"protected", table.is_protected},
                   {"created_at", iso_time(table.created_ms)},
                   {"facts", catalog::to_json(catalog::facts_for(view, table), table.kind)},
                   {"restricted", view.is_restricted(table.id)},
                   {"tier", tier},
                   {"trash", nullptr}};
  for (const auto& label : catalog::to_json(*view.state().labels(table.id))) out[label.key()] = label.value();
  if (table.drop) {
    out["trash"] = json::Object{{"dropped_at", iso_time(table.drop->time_ms)},
                                {"expires_at", time_or_null(table.expires_ms)},
                                {"purge", table.purge}};
  }
  return out;
}

Result<json::Object> to_json(const Call& call, const catalog::TableInfo& info) {
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  return to_json(view, info);
}

Result<json::Object> describe(const Call& call, ObjectId id) {
  using catalog::Report;
  const catalog::Context& context = call.context;
  CARBON_ASSIGN(const catalog::TableInfo info, catalog::describe_table(context, id));
  CARBON_ASSIGN(json::Object out, to_json(call, info));
  CARBON_ASSIGN(auto usage, context.catalog().usage.read(context.tenant().id, id));
  out["usage"] = json::Object{{"reported_scans", usage[Report::scan].total},
                              {"last_scan_at", time_or_null(usage[Report::scan].last_ms)},
                              {"reported_commits", usage[Report::commit].total},
                              {"plans", usage[Report::plan].total},
                              {"statements", usage[Report::statement].total},
                              {"last_statement_at", time_or_null(usage[Report::statement].last_ms)}};
  return out;
}

Answer list(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto space, call.query("namespace"));
  CARBON_ASSIGN(const auto trash, call.query("trash"));
  const std::optional<bool> in_trash = parse_boolean(trash.value_or("false"));
  if (!in_trash) return bad_request("The parameter trash must be true or false, not \"{}\"", *trash);
  catalog::TableFilter filter{.stage = *in_trash ? catalog::Stage::trashed : catalog::Stage::live,
                              .space = split_namespace(space.value_or(""))};
  CARBON_ASSIGN(filter.name, call.query("name"));
  CARBON_ASSIGN(const auto page, catalog::find_tables(call.context, filter, request));
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  json::Array tables;
  for (const catalog::TableInfo& info : page.items) {
    CARBON_ASSIGN(tables.emplace_back(nullptr), to_json(view, info));
  }
  return http::json_response(json::Object{{"tables", std::move(tables)}, {"next", cursor_text(page.next())}});
}

Answer get(Call& call) {
  CARBON_ASSIGN(const ObjectId id, table_in_path(call));
  return json_answer(describe(call, id));
}

Answer update(Call& call) {
  CARBON_ASSIGN(const ObjectId id, table_in_path(call));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"protected"}));
  CARBON_ASSIGN(const bool is_protected, fields.required<bool>("protected"));
  CARBON_ASSIGN(const catalog::TableInfo info, catalog::protect_table(call.context, id, is_protected));
  return json_answer(to_json(call, info));
}

Answer undrop(Call& call) {
  CARBON_ASSIGN(const ObjectId id, table_in_path(call));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"namespace", "name"}));
  CARBON_ASSIGN(const auto space, fields.optional<catalog::Path>("namespace"));
  CARBON_ASSIGN(const auto name, fields.optional<std::string>("name"));
  CARBON_ASSIGN(const catalog::Undropped undropped, catalog::undrop_table(call.context, id, space, name));
  CARBON_ASSIGN(json::Object out, to_json(call, undropped.info));
  out["missing_files"] = json::to_array(undropped.missing_files);
  return http::json_response(out);
}

Answer purge(Call& call) {
  CARBON_ASSIGN(const ObjectId id, table_in_path(call));
  return no_content(catalog::purge_from_trash(call.context, id));
}

}  // namespace table_handlers
}  // namespace

void add_table_routes(const RouteGroup& tenant) {
  using namespace table_handlers;
  tenant.add({"GET", "/tables", "table.list", list});
  tenant.add({"GET", "/tables/{id}", "table.describe", get});
  tenant.add({"PATCH", "/tables/{id}", "table.protect", update});
  tenant.add({"POST", "/tables/{id}/undrop", "table.undrop", undrop});
  tenant.add({"POST", "/tables/{id}/purge", "table.purge", purge});
}

}  // namespace carbon::api::admin
