#include "catalog/rows.h"

namespace carbon::catalog::rows {
namespace {

using database::Statement;
using database::Value;

std::string strings_text(std::span<const std::string> strings) { return json::serialize(json::to_array(strings)); }

std::string text_of(const Upstream& upstream) {
  return json::serialize(json::Object{{"uri", upstream.uri},
                                      {"warehouse", upstream.warehouse},
                                      {"oauth_uri", upstream.oauth_uri},
                                      {"scope", upstream.scope},
                                      {"credential", upstream.credential},
                                      {"token", upstream.token},
                                      {"mapped", upstream.mapped},
                                      {"fronting", upstream.fronting}});
}

std::string text_of(const Custody& custody) {
  return json::serialize(json::Object{{"token", custody.token.hex()},
                                      {"namespace", json::to_array(custody.space)},
                                      {"name", custody.name},
                                      {"left_file", custody.left_file},
                                      {"held_until_ms", custody.held_until_ms}});
}

std::string string_at(const json::Value& object, std::string_view key) {
  return std::string(object.at(key).as_string());
}

}  // namespace

Statement store(const Document& document) {
  if (!document.json) return {"DELETE FROM documents WHERE kind = $1 AND name = $2", {document.kind, document.name}};
  return {
      "INSERT INTO documents (kind, name, json) VALUES ($1, $2, $3) ON CONFLICT (kind, name) DO UPDATE SET json = $3",
      {document.kind, document.name, document.json}};
}

Statement store(const Tenant& tenant) {
  return {
      "INSERT INTO tenants (id, name, env, storage, engine, authorized_paths, created_ms, allowed_hosts,"
      " upstream, table_locations, ceded_locations) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
      " ON CONFLICT (id) DO UPDATE SET engine = $5, authorized_paths = $6, allowed_hosts = $8, upstream = $9,"
      " table_locations = $10, ceded_locations = $11",
      {tenant.id, tenant.name, tenant.env, tenant.storage, tenant.engine, strings_text(tenant.authorized_paths),
       tenant.created_ms, strings_text(tenant.allowed_hosts),
       tenant.upstream ? Value(text_of(*tenant.upstream)) : Value(), strings_text(tenant.table_locations),
       strings_text(tenant.ceded_locations)}};
}

Statement store(TenantId tenant, const TenantSettings& settings) {
  return {
      "INSERT INTO tenant_settings (tenant_id, trash_seconds, replace_locations, scan_planning) VALUES ($1, $2, $3, $4)"
      " ON CONFLICT (tenant_id) DO UPDATE SET trash_seconds = $2, replace_locations = $3, scan_planning = $4",
      {tenant, settings.trash_seconds, settings.replace_locations, scan_planning_names[settings.scan_planning]}};
}

Statement store(TenantId tenant, const identity::Subject& subject) {
  return {
      "INSERT INTO subjects (tenant_id, id, type, name, built_in, created_ms, kind, attributes, secret_hash,"
      " generation, disabled) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
      " ON CONFLICT (tenant_id, id) DO UPDATE SET attributes = $8, secret_hash = $9, generation = $10, disabled = $11",
      {tenant, subject.id, identity::subject_types[subject.type], subject.name, subject.built_in, subject.created_ms,
       identity::principal_kinds[subject.kind], subject.attributes, subject.secret_hash, subject.generation,
       subject.disabled}};
}

Statement store(TenantId tenant, const access::Grant& grant) {
  return {"INSERT INTO grants (tenant_id, id, subject_id, privilege, object_id) VALUES ($1, $2, $3, $4, $5)",
          {tenant, grant.id, grant.subject, access::privilege_names[grant.privilege], grant.object}};
}

Statement store(TenantId tenant, const Namespace& space) {
  return {
      "INSERT INTO namespaces (tenant_id, id, parent_id, name, properties) VALUES ($1, $2, $3, $4, $5)"
      " ON CONFLICT (tenant_id, id) DO UPDATE SET properties = $5",
      {tenant, space.id, space.parent, space.name, json::serialize(json::to_object(space.properties))}};
}

Statement store(TenantId tenant, const Table& table) {
  return {
      "INSERT INTO tables (tenant_id, id, kind, stage, parent_id, name, uuid, location, locations, metadata_file,"
      " version, protected, created_by, created_ms, expires_ms, dropped_ms, dropped_from, purge, total_rows,"
      " total_files, total_bytes, snapshot_id, last_commit_ms, scan_planning, delete_files, schema_id, written_ms,"
      " written_by, outline_digest, outline_seq, plans_suit, custody, registered)"
      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16,"
      " $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32, $33)"
      " ON CONFLICT (tenant_id, id) DO UPDATE SET stage = $4, parent_id = $5, name = $6, uuid = $7, location = $8,"
      " locations = $9, metadata_file = $10, version = $11, protected = $12, expires_ms = $15, dropped_ms = $16,"
      " dropped_from = $17, purge = $18, total_rows = $19, total_files = $20, total_bytes = $21, snapshot_id = $22,"
      " last_commit_ms = $23, scan_planning = $24, delete_files = $25, schema_id = $26, written_ms = $27,"
      " written_by = $28, outline_digest = $29, outline_seq = $30, plans_suit = $31, custody = $32,"
      " registered = $33",
      {tenant,
       table.id,
       kind_names[table.kind],
       stage_names[table.stage],
       table.parent,
       table.name,
       table.uuid,
       table.location,
       strings_text(table.locations),
       table.metadata_file,
       table.version,
       table.is_protected,
       table.created_by,
       table.created_ms,
       table.expires_ms,
       table.drop ? Value(table.drop->time_ms) : Value(),
       table.drop ? Value(strings_text(table.drop->from)) : Value(),
       table.purge,
       table.facts.rows,
       table.facts.files,
       table.facts.bytes,
       table.facts.snapshot_id,
       table.facts.last_commit_ms,
       table.scan_planning ? Value(scan_planning_names[*table.scan_planning]) : Value(),
       table.facts.delete_files,
       table.facts.schema_id,
       table.facts.written_ms,
       table.facts.written_by,
       table.facts.outline_digest,
       table.facts.outline_seq,
       plans_suit_names[table.plans_suit],
       table.custody ? Value(text_of(*table.custody)) : Value(),
       table.is_registered}};
}

Statement store(TenantId tenant, ObjectId object, const Labels& labels) {
  if (labels == Labels()) return {"DELETE FROM labels WHERE tenant_id = $1 AND object_id = $2", {tenant, object}};
  json::Array columns;
  for (const auto& [id, column] : labels.columns) {
    columns.push_back(
        json::Object{{"id", id}, {"description", column.description}, {"tags", json::to_array(column.tags)}});
  }
  const json::Object fields{{"description", labels.description},
                            {"owners", json::to_array(labels.owners)},
                            {"tags", json::to_array(labels.tags)},
                            {"tier", labels.tier ? tier_names[*labels.tier] : ""},
                            {"columns", columns}};
  return {
      "INSERT INTO labels (tenant_id, object_id, json) VALUES ($1, $2, $3)"
      " ON CONFLICT (tenant_id, object_id) DO UPDATE SET json = $3",
      {tenant, object, json::serialize(fields)}};
}

Statement store(TenantId tenant, const Foreign& object) {
  return {
      "INSERT INTO foreign_objects (tenant_id, id, parent_id, kind, name, settings, identity, suspended,"
      " details_number, inherits_grants) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
      " ON CONFLICT (tenant_id, id) DO UPDATE SET settings = $6, identity = $7, suspended = $8, details_number = $9,"
      " inherits_grants = $10",
      {tenant, object.id, object.parent, foreign_kinds[object.kind], object.name, object.settings, object.identity,
       object.is_suspended, object.details_number, object.inherits_grants}};
}

Statement store(TenantId tenant, const access::Policy& policy) {
  return {
      "INSERT INTO policies (tenant_id, id, json) VALUES ($1, $2, $3)"
      " ON CONFLICT (tenant_id, id) DO UPDATE SET json = $3",
      {tenant, policy.id, stored_text(policy)}};
}

Statement store(TenantId tenant, const Projection& projection) {
  const Table& shown = *projection.shown;
  const json::Object fields{{"id", projection.id.hex()},
                            {"key", projection.key},
                            {"table", shown.id.hex()},
                            {"location", shown.location},
                            {"metadata_file", shown.metadata_file},
                            {"version", shown.version.hex()},
                            {"rows", json::nullable(shown.facts.rows)},
                            {"files", json::nullable(shown.facts.files)},
                            {"bytes", json::nullable(shown.facts.bytes)},
                            {"snapshot_id", json::nullable(shown.facts.snapshot_id)},
                            {"built_ms", shown.facts.last_commit_ms},
                            {"uuid", projection.basis.uuid},
                            {"source_snapshot_id", json::nullable(projection.basis.snapshot_id)},
                            {"written_ms", json::nullable(projection.basis.written_ms)},
                            {"outline_digest", projection.basis.outline_digest},
                            {"seq", projection.seq},
                            {"stale_ms", json::nullable(projection.stale_ms)},
                            {"shape", projection.shape},
                            {"build_ms", projection.build_ms}};
  return {
      "INSERT INTO projections (tenant_id, id, json) VALUES ($1, $2, $3)"
      " ON CONFLICT (tenant_id, id) DO UPDATE SET json = $3",
      {tenant, projection.id, json::serialize(fields)}};
}

Projection projection_in(std::string_view text) {
  const json::Value fields = json::parse_stored(text).value();
  const auto number = [&](std::string_view key) {
    return fields.at(key).is_null() ? std::nullopt : std::optional(fields.at(key).as_int64());
  };
  Table shown{.id = ObjectId::parse(string_at(fields, "table")).value(),
              .location = string_at(fields, "location"),
              .locations = {string_at(fields, "location")},
              .metadata_file = string_at(fields, "metadata_file"),
              .version = Uuid::parse(string_at(fields, "version")).value(),
              .facts = {number("rows"), number("files"), number("bytes"), number("snapshot_id"),
                        number("built_ms").value(), 0}};
  return {
      ObjectId::parse(string_at(fields, "id")).value(),
      string_at(fields, "key"),
      std::make_shared<const Table>(std::move(shown)),
      {string_at(fields, "uuid"), number("source_snapshot_id"), number("written_ms"), number("outline_digest").value()},
      number("seq").value(),
      number("stale_ms"),
      string_at(fields, "shape"),
      number("build_ms").value()};
}

Labels labels_in(std::string_view text) {
  const json::Value fields = json::parse_stored(text).value();
  Labels labels{std::string(fields.at("description").as_string()), json::strings_in(fields.at("owners")),
                json::strings_in(fields.at("tags")), tier_names.parse(fields.at("tier").as_string())};
  for (const json::Value& column : fields.at("columns").as_array()) {
    labels.columns[column.at("id").to_number<std::int32_t>()] = {std::string(column.at("description").as_string()),
                                                                 json::strings_in(column.at("tags"))};
  }
  return labels;
}

Upstream upstream_in(std::string_view text) {
  const json::Value fields = json::parse_stored(text).value();
  return {string_at(fields, "uri"),      string_at(fields, "warehouse"),  string_at(fields, "oauth_uri"),
          string_at(fields, "scope"),    string_at(fields, "credential"), string_at(fields, "token"),
          fields.at("mapped").as_bool(), fields.at("fronting").as_bool()};
}

Custody custody_in(std::string_view text) {
  const json::Value fields = json::parse_stored(text).value();
  return {Uuid::parse(string_at(fields, "token")).value(), json::strings_in(fields.at("namespace")),
          string_at(fields, "name"), string_at(fields, "left_file"), fields.at("held_until_ms").as_int64()};
}

std::vector<Statement> erase_all_of(const Tenant& tenant) {
  std::vector<Statement> statements;
  for (const char* sql :
       {"DELETE FROM tenants WHERE id = $1", "DELETE FROM tenant_settings WHERE tenant_id = $1",
        "DELETE FROM upkeep_policies WHERE tenant_id = $1", "DELETE FROM webhooks WHERE tenant_id = $1",
        "DELETE FROM tier_rules WHERE tenant_id = $1", "DELETE FROM saved_queries WHERE tenant_id = $1",
        "DELETE FROM intents WHERE tenant_id = $1", "DELETE FROM remains WHERE tenant_id = $1",
        "DELETE FROM policies WHERE tenant_id = $1", "DELETE FROM ontologies WHERE tenant_id = $1",
        "DELETE FROM demands WHERE tenant_id = $1", "DELETE FROM former_names WHERE tenant_id = $1"}) {
    statements.push_back({sql, {tenant.id}});
  }
  return statements;
}

std::vector<Statement> erase_all_of(TenantId tenant, const Table& table) {
  std::vector<Statement> statements{
      erase_upkeep_policy(tenant, table.id),
      {"DELETE FROM lineage WHERE tenant_id = $1 AND target = $2", {tenant, table.id_text()}},
      {"DELETE FROM lineage WHERE tenant_id = $1 AND source = $2", {tenant, table.id_text()}}};
  for (const char* sql : {"DELETE FROM tables WHERE tenant_id = $1 AND id = $2",
                          "DELETE FROM table_metadata WHERE tenant_id = $1 AND table_id = $2",
                          "DELETE FROM table_usage WHERE tenant_id = $1 AND table_id = $2",
                          "DELETE FROM upkeep_runs WHERE tenant_id = $1 AND table_id = $2",
                          "DELETE FROM unchecked_tables WHERE tenant_id = $1 AND table_id = $2",
                          "DELETE FROM outlines WHERE tenant_id = $1 AND table_id = $2",
                          "DELETE FROM checks WHERE tenant_id = $1 AND table_id = $2",
                          "DELETE FROM verdicts WHERE tenant_id = $1 AND table_id = $2",
                          "DELETE FROM intents WHERE tenant_id = $1 AND table_id = $2",
                          "DELETE FROM demands WHERE tenant_id = $1 AND table_id = $2",
                          "DELETE FROM check_queue WHERE tenant_id = $1 AND table_id = $2"}) {
    statements.push_back({sql, {tenant, table.id}});
  }
  return statements;
}

Statement erase_upkeep_policy(TenantId tenant, ObjectId object) {
  return {"DELETE FROM upkeep_policies WHERE tenant_id = $1 AND object_id = $2", {tenant, object}};
}

}  // namespace carbon::catalog::rows
