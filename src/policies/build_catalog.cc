#include "policies/build_catalog.h"

#include "base/text.h"
#include "iceberg/table_metadata_json.h"
#include "policies/statement.h"
#include "tables/keys.h"

namespace carbon::policies {
namespace {

Result<database::Row> find_build(catalog::Catalog& catalog, const identity::Engine& engine) {
  const database::Statement select{
      "SELECT table_id, source, target, mappings FROM demands JOIN jobs ON jobs.tenant_id = $1 AND kind = 'projection'"
      " AND job_key = table_id || ' ' || digest AND ended_ms IS NULL AND state = 'running' AND attempt = turn"
      " WHERE demands.tenant_id = $1 AND session_id = $2",
      {engine.tenant, engine.session}};
  CARBON_ASSIGN(database::Rows rows, catalog.database.read(select));
  if (rows.empty()) return unauthenticated("The engine's session is running no build");
  return std::move(rows.front());
}

/// It is in no file. Clients want one named, and take another name for another version.
catalog::MetadataPtr unfiled(const std::string& location, std::string json) {
  const Uuid version = Uuid::random();
  return std::make_shared<const catalog::Metadata>(
      version, concat(location, "/metadata/00000-", version.text(), ".metadata.json"), std::move(json));
}

}  // namespace

identity::Caller builder_in(TenantId tenant) {
  return {.claims = {.who = {.home = tenant}},
          .name = "carbon:projection",
          .arrived = this_instant(),
          .channel = "build",
          .operation = OperationId::random()};
}

Result<identity::Caller> authenticate_builder(catalog::Catalog& catalog, std::string_view token, Blocking blocking) {
  const std::optional<catalog::EngineToken> parsed = catalog::EngineToken::parse(token);
  if (!parsed) return unauthenticated("This route is for the engines that build projections");
  if (blocking == Blocking::never) return would_block("the build has to be looked up");
  identity::Caller caller = builder_in(parsed->tenant);
  caller.engine = std::make_shared<const identity::Engine>("", parsed->tenant, parsed->session);
  CARBON_TRY(find_build(catalog, *caller.engine));
  return caller;
}

Result<catalog::Loaded> load_for_build(const catalog::Context& context, std::string_view name) {
  const bool writes = name == target_name;
  CARBON_ASSIGN(const database::Row build, find_build(context.catalog(), *context.caller().engine));
  CARBON_ASSIGN(const catalog::StatePtr state, context.catalog().states.latest(context.tenant().id));
  const ObjectId id =
      writes || name == source_name ? build[0].id<ObjectId>() : tenancy::parse_table_id(name).value_or({});
  CARBON_ASSIGN(const json::Value mappings, json::parse_stored(build[3].optional_text().value_or("{}")));
  const json::Value* mapping = mappings.as_object().if_contains(name);
  const catalog::TablePtr source = state->table(id);
  if (!source || (id != build[0].id<ObjectId>() && mapping == nullptr))
    return catalog::no_such(catalog::Kind::table, name);
  const std::string text = mapping != nullptr ? std::string(mapping->as_string()) : build[writes ? 2 : 1].text();
  CARBON_ASSIGN(const json::Value metadata, json::parse_stored(text));
  catalog::Table table{.id = source->id, .location = std::string(metadata.at("location").as_string())};
  table.locations = writes ? std::vector{table.location} : source->locations;
  catalog::Loaded loaded{std::make_shared<const catalog::Table>(table), unfiled(table.location, text)};
  const access::Privilege right = writes ? access::Privilege::table_write_data : access::Privilege::table_read_data;
  CARBON_ASSIGN(loaded.key, vend_key(context, {loaded.table, access::with_implied({right})}));
  return loaded;
}

Result<catalog::Loaded> commit_for_build(const catalog::Context& context, std::string_view name,
                                         const iceberg::TableCommit& commit) {
  if (name != target_name) return forbidden("A build writes only to its target");
  const identity::Engine& engine = *context.caller().engine;
  CARBON_ASSIGN(const database::Row build, find_build(context.catalog(), engine));
  CARBON_ASSIGN(const iceberg::TableMetadata before, catalog::parse_table({.json = build[2].text()}));
  CARBON_TRY(iceberg::check_requirements(&before, commit.requirements));
  CARBON_ASSIGN(const auto after, apply_updates(before, "", commit.updates, context.catalog().clock.now_ms()));
  if (after && after->location != before.location) return forbidden("A build cannot move its target");
  std::string text = iceberg::serialize(after.value_or(before));
  const database::Statement update{
      "UPDATE demands SET target = $4 WHERE tenant_id = $1 AND session_id = $2 AND target = $3 RETURNING turn",
      {engine.tenant, engine.session, build[2], text}};
  CARBON_ASSIGN(const database::Rows stored, context.catalog().database.write_returning(update));
  if (stored.empty()) return commit_failed("The build has ended");
  return catalog::Loaded{.metadata = unfiled(before.location, std::move(text))};
}

}  // namespace carbon::policies
