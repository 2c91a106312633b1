#include "cutover/stale_entries.h"

#include "base/codec.h"

#define SELECT_REMAINS \
  "SELECT table_id, kind, source, uuid, metadata_file, dropped_by_ms FROM remains WHERE tenant_id = $1"

namespace carbon::cutover {
namespace {

Result<std::vector<StaleEntry>> remains_in(const database::Rows& rows) {
  std::vector<StaleEntry> remains;
  for (const database::Row& row : rows) {
    CARBON_ASSIGN(TableName source, json::parse_stored(row[2].text()).and_then([](const json::Value& name) {
      return json::read<TableName>(name);
    }));
    remains.push_back({row[0].id<ObjectId>(), catalog::kind_names.parse(row[1].text()).value(), std::move(source),
                       row[3].text(), row[4].text(), row[5].integer()});
  }
  return remains;
}

Result<std::vector<StaleEntry>> read_remains(const Session& session, const database::Statement& select) {
  return session.context.catalog().database.read(select).and_then(remains_in);
}

database::Statement select_remains(TenantId tenant, ObjectId table) {
  return {SELECT_REMAINS " AND table_id = $2", {tenant, table}};
}

}  // namespace

void store(catalog::Draft& draft, const StaleEntry& stale) {
  draft.write(
      {"INSERT INTO remains (tenant_id, table_id, kind, source, uuid, metadata_file, dropped_by_ms)"
       " VALUES ($1, $2, $3, $4, $5, $6, $7)"
       " ON CONFLICT (tenant_id, table_id) DO UPDATE SET source = $4, uuid = $5, metadata_file = $6, dropped_by_ms = "
       "$7",
       {draft.tenant(), stale.table, catalog::kind_names[stale.kind], json::serialize(stale.source.to_json()),
        stale.uuid, stale.file, stale.dropped_by_ms}});
}

Result<StaleEntry> recall(catalog::Draft& draft, const Table& table, const TableName& source) {
  CARBON_ASSIGN(const auto known,
                draft.transaction().run(select_remains(draft.tenant(), table.id)).and_then(remains_in));
  if (!known.empty()) return known.front();
  const bool has_left_file = table.custody && !table.custody->left_file.empty();
  StaleEntry stale{table.id, table.kind, source, table.uuid,
                   has_left_file ? table.custody->left_file : table.metadata_file};
  store(draft, stale);
  return stale;
}

void erase_stale_entry(catalog::Draft& draft, ObjectId table) {
  draft.write({"DELETE FROM remains WHERE tenant_id = $1 AND table_id = $2", {draft.tenant(), table}});
}

Result<void> note_drop(const Session& session, StaleEntry& stale, std::int64_t dropped_by_ms, const Edit& also) {
  StaleEntry after = stale;
  after.dropped_by_ms = dropped_by_ms;
  CARBON_TRY(session.change([&](Change& change) -> Result<void> {
    CARBON_ASSIGN(const auto stored,
                  change.draft().transaction().run(select_remains(session.tenant(), stale.table)).and_then(remains_in));
    if (stored != std::vector{stale}) return commit_failed("{} was changed meanwhile; try again", stale.source.text());
    if (also) CARBON_TRY(also(change));
    store(change.draft(), after);
    return {};
  }));
  stale = after;
  return {};
}

Result<std::optional<StaleEntry>> stale_entry_of(const Session& session, ObjectId table) {
  CARBON_ASSIGN(const auto remains, read_remains(session, select_remains(session.tenant(), table)));
  return remains.empty() ? std::nullopt : std::optional(remains.front());
}

Result<std::vector<StaleEntry>> stale_entries_at(const Session& session, const TableName& source) {
  return read_remains(session,
                      {SELECT_REMAINS " AND source = $2", {session.tenant(), json::serialize(source.to_json())}});
}

Result<std::vector<StaleEntry>> all_stale_entries(const Session& session) {
  return read_remains(session, {SELECT_REMAINS, {session.tenant()}});
}

Result<std::vector<StaleEntry>> all_stale_entries(catalog::Draft& draft) {
  return draft.transaction().run({SELECT_REMAINS, {draft.tenant()}}).and_then(remains_in);
}

bool is_of(const StaleEntry& stale, const Entry& entry) {
  const std::string& uuid = catalog::uuid_of(entry.metadata);
  // A view that Carbon has had to create anew has another uuid.
  return uuid.empty() || uuid == stale.uuid || (stale.kind == Kind::view && stale.dropped_by_ms > 0);
}

Result<Found> find(const Session& session, const StaleEntry& stale) {
  using enum Found::State;
  Result<std::optional<Entry>> entry = session.upstream->load(stale.kind, stale.source);
  if (failed_with(entry, ErrorKind::unavailable)) return Failure(entry.error());
  if (!entry) return Found{.state = broken, .fault = entry.error().message};
  if (!*entry) return Found();
  if (!is_of(stale, **entry)) return Found{another, *std::move(entry)};
  return Found{(*entry)->file == stale.file ? same : moved, *std::move(entry)};
}

}  // namespace carbon::cutover
