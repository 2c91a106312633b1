#include "catalog/loading.h"

#include <ranges>

#include "catalog/rows.h"

namespace carbon::catalog {
namespace {

using database::Row;
using database::Rows;
using database::Statement;
using database::Value;

/// Further behind than this, reading everything is the quicker way.
constexpr std::size_t max_entries_to_follow = 5000;

// These three throw on a damaged row, as Value does; load_state() turns that into an error.

std::vector<std::string> strings_in(const Value& column) {
  return json::strings_in(json::parse_stored(column.text()).value());
}

Properties properties_in(const Value& column) {
  Properties properties;
  const json::Value object = json::parse_stored(column.text()).value();
  for (const auto& field : object.as_object()) properties.emplace(field.key(), field.value().as_string());
  return properties;
}

auto enum_in(const Value& column, const auto& names) { return names.parse(column.text()).value(); }

void add_tenant(State& state, const Row& row) {
  state.put(Tenant{.id = row[0].id<TenantId>(),
                   .name = row[1].text(),
                   .env = row[2].text(),
                   .storage = row[3].text(),
                   .engine = row[4].text(),
                   .authorized_paths = strings_in(row[5]),
                   .allowed_hosts = strings_in(row[7]),
                   .created_ms = row[6].integer(),
                   .upstream = row[8].optional_text().transform(rows::upstream_in),
                   .table_locations = strings_in(row[9]),
                   .ceded_locations = strings_in(row[10])});
}

void add_subject(State& state, const Row& row) {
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
}

void add_grant(State& state, const Row& row) {
  state.put(access::Grant{.id = row[0].id<GrantId>(),
                          .subject = row[1].id<SubjectId>(),
                          .privilege = enum_in(row[2], access::privilege_names),
                          .object = row[3].id<ObjectId>()});
}

void add_namespace(State& state, const Row& row) {
  state.put(Namespace{.id = row[0].id<ObjectId>(),
                      .parent = row[1].id<ObjectId>(),
                      .name = row[2].text(),
                      .properties = properties_in(row[3])});
}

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
                        .last_commit_ms = row[21].integer(),
                        .delete_files = row[23].optional_integer(),
                        .schema_id = row[24].integer(),
                        .written_ms = row[25].optional_integer(),
                        .written_by = row[26].text(),
                        .outline_digest = row[27].integer(),
                        .outline_seq = row[28].integer()}};
  if (!row[14].is_null()) table.drop = Drop{.time_ms = row[14].integer(), .from = strings_in(row[15])};
  if (!row[22].is_null()) table.scan_planning = enum_in(row[22], scan_planning_names);
  table.plans_suit = enum_in(row[29], plans_suit_names);
  if (!row[30].is_null()) table.custody = std::make_shared<const Custody>(rows::custody_in(row[30].text()));
  table.is_registered = row[31].boolean();
  state.put(std::move(table));
}

void add_foreign(State& state, const Row& row) {
  state.put(Foreign{row[0].id<ObjectId>(), row[1].id<ObjectId>(), enum_in(row[2], foreign_kinds), row[3].text(),
                    row[4].text(), row[5].text(), row[6].boolean(), row[7].integer(), row[8].boolean()});
}

void erase_found(State& state, const auto& found) {
  if (found) state.erase(*found);
}

/// `$1` is the tenant, and `$2` a row's key.
struct Reader {
  const char* all;
  const char* one;
  void (*add)(State& state, const Row& row);
  void (*forget)(State& state, Uuid key);
};

#define ALL_AND_ONE(select, key) select, select " AND " key " = $2"

/// In the order of RowKind, after the documents.
constexpr auto readers = std::to_array<Reader>({
    {ALL_AND_ONE("SELECT id, name, env, storage, engine, authorized_paths, created_ms, allowed_hosts, upstream,"
                 " table_locations, ceded_locations FROM tenants"
                 " WHERE id >= $1 AND id <= CASE WHEN $1 = '00000000000000000000000000000000' THEN 'g' ELSE $1 END",
                 "id"),
     add_tenant, [](State& state, Uuid key) { erase_found(state, state.tenant({key})); }},
    {ALL_AND_ONE("SELECT trash_seconds, replace_locations, scan_planning FROM tenant_settings WHERE tenant_id = $1",
                 "tenant_id"),
     [](State& state, const Row& row) {
       state.settings = {.trash_seconds = row[0].integer(),
                         .replace_locations = row[1].boolean(),
                         .scan_planning = enum_in(row[2], scan_planning_names)};
     },
     [](State& state, Uuid) { state.settings = {}; }},
    {ALL_AND_ONE("SELECT session_id, caller_id, expires_ms FROM revocations WHERE tenant_id = $1", "session_id"),
     [](State& state, const Row& row) {
       state.revocations.add({row[0].id<Uuid>(), row[1].id<SubjectId>(), row[2].integer()});
     },
     [](State& state, Uuid key) { state.revocations.remove(key); }},
    {ALL_AND_ONE("SELECT id, type, name, built_in, created_ms, kind, attributes, secret_hash, generation, disabled"
                 " FROM subjects WHERE tenant_id = $1",
                 "id"),
     add_subject, [](State& state, Uuid key) { erase_found(state, state.subject({key})); }},
    {ALL_AND_ONE("SELECT container_id, member_id FROM memberships WHERE tenant_id = $1", "member_id"),
     [](State& state, const Row& row) { state.set_member(row[0].id<SubjectId>(), row[1].id<SubjectId>(), true); },
     [](State& state, Uuid key) {
       while (!state.memberships({key}).empty()) state.set_member(state.memberships({key}).front(), {key}, false);
     }},
    {ALL_AND_ONE("SELECT id, subject_id, privilege, object_id FROM grants WHERE tenant_id = $1", "id"), add_grant,
     [](State& state, Uuid key) { erase_found(state, state.grant({key})); }},
    {ALL_AND_ONE("SELECT id, parent_id, name, properties FROM namespaces WHERE tenant_id = $1", "id"), add_namespace,
     [](State& state, Uuid key) { erase_found(state, state.space({key})); }},
    {ALL_AND_ONE(
         "SELECT id, kind, stage, parent_id, name, uuid, location, locations, metadata_file, version, protected,"
         " created_by, created_ms, expires_ms, dropped_ms, dropped_from, purge, total_rows, total_files,"
         " total_bytes, snapshot_id, last_commit_ms, scan_planning, delete_files, schema_id, written_ms, written_by,"
         " outline_digest, outline_seq, plans_suit, custody, registered FROM tables WHERE tenant_id = $1",
         "id"),
     add_table, [](State& state, Uuid key) { erase_found(state, state.table({key})); }},
    {ALL_AND_ONE("SELECT object_id, json FROM labels WHERE tenant_id = $1", "object_id"),
     [](State& state, const Row& row) { state.put(row[0].id<ObjectId>(), rows::labels_in(row[1].text())); },
     [](State& state, Uuid key) { state.put(ObjectId{key}, {}); }},
    {ALL_AND_ONE("SELECT id, parent_id, kind, name, settings, identity, suspended, details_number, inherits_grants"
                 " FROM foreign_objects WHERE tenant_id = $1",
                 "id"),
     add_foreign, [](State& state, Uuid key) { erase_found(state, state.foreign({key})); }},
    {ALL_AND_ONE("SELECT json FROM policies WHERE tenant_id = $1", "id"),
     [](State& state, const Row& row) { state.put(access::policy_in(row[0].text())); },
     [](State& state, Uuid key) { erase_found(state, state.policy({key})); }},
    {ALL_AND_ONE("SELECT json FROM projections WHERE tenant_id = $1", "id"),
     [](State& state, const Row& row) { state.put(rows::projection_in(row[0].text())); },
     [](State& state, Uuid key) { erase_found(state, state.projection({key})); }},
});

/// Fills a state, with all its reads in one round trip.
class Loading {
 public:
  Loading(TenantId tenant, State base) : tenant_(tenant), state_(std::move(base)) {}

  void want_all() {
    if (tenant_.is_nil()) want({"SELECT kind, name, json FROM documents"}, nullptr);
    for (const Reader& reader : readers) want({reader.all, {tenant_}}, &reader);
  }

  /// All rows are forgotten before any is added, since a name or a location may have passed from one to another.
  void want_again(std::string_view row) {
    const std::string_view key = row.substr(row.find(' ') + 1);
    const std::optional<RowKind> kind = row_kinds.parse(row.substr(0, row.find(' ')));
    if (kind == RowKind::document) {
      const std::size_t slash = key.find('/');
      const Document& absent =
          documents_.emplace_back(std::string(key.substr(0, slash)), std::string(key.substr(slash + 1)));
      want({"SELECT kind, name, json FROM documents WHERE kind = $1 AND name = $2", {absent.kind, absent.name}},
           nullptr);
    } else if (kind) {  // else it is a later Carbon's
      const Reader& reader = readers.at(std::to_underlying(*kind) - 1U);
      reader.forget(state_, Uuid::parse(key).value());
      want({reader.one, {tenant_, key}}, &reader);
    }
  }

  Result<StatePtr> finish(database::Transaction& transaction, ledger::Revision revision) {
    CARBON_ASSIGN(const std::vector<Rows> results, transaction.run_all(selects_));
    for (const auto& [reader, rows] : std::views::zip(readers_, results)) {
      for (const Row& row : rows) {
        if (reader != nullptr) {
          reader->add(state_, row);
        } else {
          documents_.push_back({row[0].text(), row[1].text(), row[2].text()});
        }
      }
    }
    state_.apply(documents_);
    state_.revision = revision;
    return std::make_shared<const State>(std::move(state_));
  }

 private:
  void want(Statement select, const Reader* reader) {
    selects_.push_back(std::move(select));
    readers_.push_back(reader);
  }

  TenantId tenant_;
  State state_;
  std::vector<Statement> selects_;
  std::vector<const Reader*> readers_;  ///< null for documents
  std::vector<Document> documents_;
};

Result<StatePtr> load(database::Transaction& transaction, TenantId tenant, const StatePtr& known) {
  if (known) {
    CARBON_ASSIGN(const auto trail, ledger::read_trail(transaction, tenant, known->revision, max_entries_to_follow));
    if (trail && trail->end == known->revision) return known;
    if (trail) {
      Loading loading(tenant, *known);
      for (const std::string& row : trail->touched) loading.want_again(row);
      return loading.finish(transaction, trail->end);
    }
  }
  CARBON_ASSIGN(const ledger::Revision revision, ledger::read_revision(transaction, tenant));
  Loading loading(tenant, {});
  loading.want_all();
  return loading.finish(transaction, revision);
}

}  // namespace

Result<StatePtr> load_state(database::Transaction& transaction, TenantId tenant, const StatePtr& known) {
  return without_exceptions([&] { return load(transaction, tenant, known); });
}

}  // namespace carbon::catalog
