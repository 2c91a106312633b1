#include "admin/upstream_settings.h"
#include "api/admin/routes.h"
#include "base/text.h"
#include "cutover/discovery.h"
#include "cutover/handover.h"
#include "cutover/migration.h"
#include "cutover/rehearsal.h"
#include "cutover/settings.h"
#include "cutover/survey.h"
#include "cutover/tables.h"

namespace carbon::api::admin {
namespace {
namespace cutover_handlers {

using cutover::Session;
using Strings = std::vector<std::string>;

Answer start(Call& call) {
  CARBON_ASSIGN(const json::Value* request, call.body());
  CARBON_ASSIGN(const jobs::Job job, cutover::start_migration(call.context, *request));
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  return http::json_response(job_json(view, job));
}

Answer set_upstream(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(const catalog::TenantPtr tenant, cutover::set_upstream(call.service.front, call.context, fields));
  return http::json_response(catalog::to_json(tenant->upstream).as_object());
}

Answer remove_upstream(Call& call) {
  using enum cutover::Entries;
  CARBON_ASSIGN(const auto entries, call.query("entries"));
  if (entries && entries != "abandon") return bad_request("The parameter entries can only be abandon");
  return no_content(cutover::remove_upstream(call.context, entries ? abandoned : must_be_gone));
}

Answer browse(Call& call, const Session& session) {
  return json_answer(call.fields().and_then(std::bind_front(cutover::browse, std::ref(*session.upstream))));
}

Answer inspect(Call& call, const Session& session) {
  return json_answer(call.fields().and_then(std::bind_front(cutover::inspect, std::ref(*session.upstream))));
}

Result<Strings> only_strings(Call& call, std::string_view key) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({key}));
  return fields.required<Strings>(key);
}

Answer authorize(Call& call, const Session&) {
  CARBON_ASSIGN(const Strings places, only_strings(call, "locations"));
  return no_content(cutover::authorize_locations(call.context, places));
}

Answer withhold(Call& call, const Session&) {
  CARBON_ASSIGN(const Strings places, only_strings(call, "locations"));
  return no_content(cutover::withhold_locations(call.context, places));
}

Answer bring_namespace(Call& call, const Session& session) {
  CARBON_ASSIGN(const Strings path, only_strings(call, "namespace"));
  CARBON_TRY(cutover::bring_namespace(session, path));
  return no_content(catalog::look_upstream(call.context, path));
}

Result<cutover::Grants> grants_in(const json::Fields& fields) {
  CARBON_ASSIGN(const json::Array* items, fields.value_or<const json::Array*>("grants"));
  cutover::Grants grants;
  for (const json::Value& item : items != nullptr ? *items : json::Array()) {
    CARBON_ASSIGN(const json::Fields grant, json::Fields::of(item, "a grant"));
    CARBON_TRY(grant.allow_only({"principal", "group", "role", "privilege"}));
    CARBON_ASSIGN(catalog::SubjectName holder, holder_in(grant));
    CARBON_ASSIGN(const auto privilege, grant.required<std::string>("privilege").and_then(access::parse_privilege));
    grants.emplace_back(std::move(holder), privilege);
  }
  return grants;
}

Answer link(Call& call, const Session& session) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"kind", "source", "as", "id", "grants"}));
  cutover::Linking wanted;
  CARBON_ASSIGN(wanted.kind, cutover::kind_in(fields));
  CARBON_ASSIGN(const json::Value* source, fields.required<const json::Value*>("source"));
  CARBON_ASSIGN(wanted.source, cutover::name_in(*source));
  CARBON_ASSIGN(wanted.name, cutover::name_in(*fields.value_or("as", source).value_or(source)));
  CARBON_ASSIGN(const auto id, fields.optional<std::string>("id"));
  if (id) {
    CARBON_ASSIGN(wanted.id, table_id_in(*id));
  }
  CARBON_ASSIGN(const cutover::Grants grants, grants_in(fields));
  CARBON_ASSIGN(const ObjectId table, cutover::map_table(session, wanted, grants));
  return json_answer(cutover::describe(session, table));
}

Answer list(Call& call, const Session& session) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, cutover::list_tables(session, request));
  return page_answer("tables", page, std::identity());
}

Answer bypasses(Call& call, const Session& session) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, cutover::list_bypasses(session, request));
  return page_answer("bypasses", page, std::identity());
}

Answer unanswered(Call&, const Session& session) {
  CARBON_ASSIGN(const auto intents, cutover::unknown_intents(session));
  json::Array items;
  for (const cutover::Intent& intent : intents) items.emplace_back(intent.to_json());
  return http::json_response(json::Object{{"commits", items}, {"next", nullptr}});
}

Answer rehearse(Call&, const Session& session) {
  CARBON_ASSIGN(const cutover::Rehearsal found, cutover::rehearse(session));
  return http::json_response(json::Object{{"names", json::unless_empty(found.names)},
                                          {"locations", json::unless_empty(found.locations)},
                                          {"drops", json::unless_empty(found.drops)}});
}

Result<std::optional<cutover::Keep>> keep_in(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"keep"}));
  CARBON_ASSIGN(const auto text, fields.optional<std::string>("keep"));
  const auto keep = cutover::keep_names.parse(to_lower(text.value_or("")));
  if (text && !keep) return bad_request("What to keep is carbon or upstream, not \"{}\"", *text);
  return keep;
}

Answer withdraw(Call& call, const Session& session) {
  CARBON_ASSIGN(const auto keep, keep_in(call));
  CARBON_ASSIGN(const Strings left, cutover::withdraw_stale_entries(session, keep));
  return http::json_response(json::Object{{"problems", json::to_array(left)}});
}

Answer take(Call& call, const Session& session) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const auto keep, keep_in(call));
  CARBON_TRY(cutover::take(session, table, keep));
  return json_answer(cutover::describe(session, table));
}

Answer give_back(Call& call, const Session& session) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const auto keep, keep_in(call));
  CARBON_TRY(cutover::give_back(session, table, keep));
  return json_answer(cutover::describe(session, table));
}

Answer check(Call& call, const Session& session) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_TRY(session.latest(table));
  CARBON_TRY(cutover::settle(session, table));
  CARBON_ASSIGN(const auto file, cutover::moved_since_cutover(session, table));
  return http::json_response(json::Object{{"moved_to", json::nullable(file)}});
}

Answer forget(Call& call, const Session& session) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  return no_content(cutover::forget_table(session, table));
}

Answer abandon(Call& call, const Session& session) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const std::int64_t count, cutover::abandon(session, table));
  return http::json_response(json::Object{{"abandoned", count}});
}

}  // namespace cutover_handlers
}  // namespace

void add_cutover_routes(const RouteGroup& large, const RouteGroup& tenant) {
  using namespace cutover_handlers;
  using enum Route::Mode;
  large.add({"POST", "/cutovers", "cutover.start", start});
  tenant.add({"PATCH", "/upstream", "upstream.set", set_upstream}, foreign);
  tenant.add({"DELETE", "/upstream", "upstream.remove", remove_upstream});
  const auto add = [&](std::string_view method, const char* path, std::string_view action,
                       Answer (*answer)(Call&, const Session&), Route::Mode mode = foreign) {
    const auto as_manager = [answer](Call& call) {
      return call.service.front.open_as_manager(call.context).and_then([&](const Session& session) {
        return answer(call, session);
      });
    };
    tenant.add({method, concat("/cutover", path), action, as_manager}, mode);
  };
  add("POST", "/browse", "cutover.browse", browse, foreign_query);
  add("POST", "/inspect", "cutover.inspect", inspect, foreign_query);
  add("POST", "/locations", "cutover.authorize", authorize, plain);
  add("POST", "/withhold", "cutover.withhold", withhold, plain);
  add("POST", "/namespaces", "cutover.bring-namespace", bring_namespace);
  add("POST", "/tables", "cutover.link", link);
  add("GET", "/tables", "cutover.list", list, plain);
  add("GET", "/bypasses", "cutover.bypasses", bypasses, plain);
  add("GET", "/unanswered", "cutover.unanswered", unanswered, plain);
  add("POST", "/rehearse", "cutover.rehearse", rehearse);
  add("POST", "/withdraw", "cutover.withdraw", withdraw);
  add("POST", "/tables/{id}/take", "cutover.take", take);
  add("POST", "/tables/{id}/return", "cutover.return", give_back);
  add("POST", "/tables/{id}/check", "cutover.check", check);
  add("POST", "/tables/{id}/forget", "cutover.forget", forget, plain);
  add("POST", "/tables/{id}/abandon", "cutover.abandon", abandon);
}

}  // namespace carbon::api::admin
