#include "catalog/rows.h"

namespace carbon::catalog::rows {
namespace {

using database::Row;
using database::Statement;
using database::Value;

std::string strings_text(std::span<const std::string> strings) { return json::serialize(json::to_array(strings)); }

// These three throw on a damaged row, as Value does; load_state() turns that into an error.

std::vector<std::string> strings_in(const Value& column) {
  std::vector<std::string> strings;
  const json::Value array = json::parse_stored(column.text()).value();
  for (const json::Value& item : array.as_array()) strings.emplace_back(item.as_string());
  return strings;
}

Properties properties_in(const Value& column) {
  Properties properties;
  const json::Value object = json::parse_stored(column.text()).value();
  for (const auto& field : object.as_object()) properties.emplace(field.key(), field.value().as_string());
  return properties;
}

auto enum_in(const Value& column, const auto& names) { return names.parse(column.text()).value(); }

struct Reader {
  const char* sql;
  void (*add)(State& state, const Row& row);
};

constexpr Reader tenant_reader{
    // The parameter is the platform's id, which these rows have no need to carry.
    "SELECT id, name, env, storage, engine, authorized_paths, created_ms FROM tenants WHERE id <> $1",
    [](State& state, const Row& row) {
      state.put(Tenant{.id = row[0].id<TenantId>(),
                       .name = row[1].text(),
                       .env = row[2].text(),
                       .storage = row[3].text(),
                       .engine = row[4].text(),
                       .authorized_paths = strings_in(row[5]),
                       .created_ms = row[6].integer()});
    }};

void add_table(State& state, const Row& row) {
  Table table{.id = row[0].id<ObjectId>(),
              .kind = enum_in(row[1], kind_names),
              .stage = enum_in(row[2], stage_names),
              .parent = row[3].id<ObjectId>(),
              .name = row[4].text(),
              .uuid = row[5].text(),
              .location = row[6].text(),
              .locations = strings_in(row[7]),
              .metadata_file = row[8].text(),
              .version = row[9].id<Uuid>(),
              .is_protected = row[10].boolean(),
              .created_by = row[11].id<SubjectId>(),
              .created_ms = row[12].integer(),
              .expires_ms = row[13].optional_integer(),
              .purge = row[16].boolean(),
              .facts = {.rows = row[17].optional_integer(),
                        .files = row[18].optional_integer(),
                        .bytes = row[19].optional_integer(),
                        .snapshot_id = row[20].optional_integer(),
                        .last_commit_ms = row[21].integer()}};
  if (!row[14].is_null()) table.drop = Drop{.time_ms = row[14].integer(), .from = strings_in(row[15])};
  state.put(std::move(table));
}

constexpr auto readers = std::to_array<Reader>({
    {"SELECT trash_seconds, replace_locations FROM tenant_settings WHERE tenant_id = $1",
     [](State& state, const Row& row) {
       state.settings = {.trash_seconds = row[0].integer(), .replace_locations = row[1].boolean()};
     }},
    {"SELECT id, type, name, built_in, created_ms, kind, attributes, secret_hash, generation, disabled"
     " FROM subjects WHERE tenant_id = $1",
     [](State& state, const Row& row) {
       state.put(identity::Subject{.id = row[0].id<SubjectId>(),
                                   .type = enum_in(row[1], identity::subject_types),
                                   .name = row[2].text(),
                                   .built_in = row[3].boolean(),
                                   .created_ms = row[4].integer(),
                                   .kind = enum_in(row[5], identity::principal_kinds),
                                   .attributes = row[6].text(),
                                   .secret_hash = row[7].text(),
                                   .generation = row[8].integer(),
                                   .disabled = row[9].boolean()});
     }},
    {"SELECT container_id, member_id FROM memberships WHERE tenant_id = $1",
     [](State& state, const Row& row) { state.set_member(row[0].id<SubjectId>(), row[1].id<SubjectId>(), true); }},
    {"SELECT id, subject_id, privilege, object_id FROM grants WHERE tenant_id = $1",
     [](State& state, const Row& row) {
       state.put(access::Grant{.id = row[0].id<GrantId>(),
                               .subject = row[1].id<SubjectId>(),
                               .privilege = enum_in(row[2], access::privilege_names),
                               .object = row[3].id<ObjectId>()});
     }},
    {"SELECT id, parent_id, name, properties FROM namespaces WHERE tenant_id = $1",
     [](State& state, const Row& row) {
       state.put(Namespace{.id = row[0].id<ObjectId>(),
                           .parent = row[1].id<ObjectId>(),
                           .name = row[2].text(),
                           .properties = properties_in(row[3])});
     }},
    {"SELECT id, kind, stage, parent_id, name, uuid, location, locations, metadata_file, version, protected,"
     " created_by, created_ms, expires_ms, dropped_ms, dropped_from, purge, total_rows, total_files, total_bytes,"
     " snapshot_id, last_commit_ms FROM tables WHERE tenant_id = $1",
     add_table},
});

Result<void> read(database::Transaction& transaction, TenantId tenant, const Reader& reader, State& state) {
  CARBON_ASSIGN(const database::Rows found, transaction.run({reader.sql, {tenant}}));
  return without_exceptions([&] -> Result<void> {
    for (const Row& row : found) reader.add(state, row);
    return {};
  });
}

}  // namespace

Result<State> load_state(database::Transaction& transaction, TenantId tenant) {
  State state;
  CARBON_ASSIGN(state.revision, ledger::read_revision(transaction, tenant));
  if (tenant.is_nil()) CARBON_TRY(read(transaction, tenant, tenant_reader, state));
  for (const Reader& reader : readers) CARBON_TRY(read(transaction, tenant, reader, state));
  return state;
}

Statement store(const Tenant& tenant) {
  return {
      "INSERT INTO tenants (id, name, env, storage, engine, authorized_paths, created_ms)"
      " VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO UPDATE SET engine = $5, authorized_paths = $6",
      {tenant.id, tenant.name, tenant.env, tenant.storage, tenant.engine, strings_text(tenant.authorized_paths),
       tenant.created_ms}};
}

Statement store(TenantId tenant, const TenantSettings& settings) {
  return {
      "INSERT INTO tenant_settings (tenant_id, trash_seconds, replace_locations) VALUES ($1, $2, $3)"
      " ON CONFLICT (tenant_id) DO UPDATE SET trash_seconds = $2, replace_locations = $3",
      {tenant, settings.trash_seconds, settings.replace_locations}};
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
      " total_files, total_bytes, snapshot_id, last_commit_ms) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11,"
      " $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23)"
      " ON CONFLICT (tenant_id, id) DO UPDATE SET stage = $4, parent_id = $5, name = $6, uuid = $7, location = $8,"
      " locations = $9, metadata_file = $10, version = $11, protected = $12, expires_ms = $15, dropped_ms = $16,"
      " dropped_from = $17, purge = $18, total_rows = $19, total_files = $20, total_bytes = $21, snapshot_id = $22,"
      " last_commit_ms = $23",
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
       table.facts.last_commit_ms}};
}

}  // namespace carbon::catalog::rows
