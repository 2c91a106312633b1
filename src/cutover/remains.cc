#include "cutover/remains.h"

#define SELECT_REMAINS \
  "SELECT table_id, kind, source, uuid, metadata_file, dropped_by_ms FROM remains WHERE tenant_id = $1"

namespace carbon::cutover {
namespace {

Result<std::vector<Remnant>> remains_in(const database::Rows& rows) {
  std::vector<Remnant> remains;
  for (const database::Row& row : rows) {
    CARBON_ASSIGN(TableName source, json::parse_stored(row[2].text()).and_then(name_in));
    remains.push_back({row[0].id<ObjectId>(), catalog::kind_names.parse(row[1].text()).value(), std::move(source),
                       row[3].text(), row[4].text(), row[5].integer()});
  }
  return remains;
}

Result<std::vector<Remnant>> read_remains(const Site& site, const database::Statement& select) {
  return site.context.catalog().database.read(select).and_then(remains_in);
}

database::Statement select_remains(TenantId tenant, ObjectId table) {
  return {SELECT_REMAINS " AND table_id = $2", {tenant, table}};
}

}  // namespace

void store(catalog::Draft& draft, const Remnant& remnant) {
  draft.write(
      {"INSERT INTO remains (tenant_id, table_id, kind, source, uuid, metadata_file, dropped_by_ms)"
       " VALUES ($1, $2, $3, $4, $5, $6, $7)"
       " ON CONFLICT (tenant_id, table_id) DO UPDATE SET source = $4, uuid = $5, metadata_file = $6, dropped_by_ms = "
       "$7",
       {draft.tenant(), remnant.table, catalog::kind_names[remnant.kind], json::serialize(remnant.source.to_json()),
        remnant.uuid, remnant.file, remnant.dropped_by_ms}});
}

Result<Remnant> recall(catalog::Draft& draft, const Table& table, const TableName& source) {
  CARBON_ASSIGN(const auto known,
                draft.transaction().run(select_remains(draft.tenant(), table.id)).and_then(remains_in));
  if (!known.empty()) return known.front();
  const bool has_left_file = table.custody && !table.custody->left_file.empty();
  Remnant remnant{table.id, table.kind, source, table.uuid,
                  has_left_file ? table.custody->left_file : table.metadata_file};
  store(draft, remnant);
  return remnant;
}

void erase_remnant(catalog::Draft& draft, ObjectId table) {
  draft.write({"DELETE FROM remains WHERE tenant_id = $1 AND table_id = $2", {draft.tenant(), table}});
}

Result<void> note_drop(const Site& site, Remnant& remnant, std::int64_t dropped_by_ms, const Edit& also) {
  Remnant after = remnant;
  after.dropped_by_ms = dropped_by_ms;
  CARBON_TRY(site.change([&](Change& change) -> Result<void> {
    CARBON_ASSIGN(const auto stored,
                  change.draft().transaction().run(select_remains(site.tenant(), remnant.table)).and_then(remains_in));
    if (stored != std::vector{remnant})
      return commit_failed("{} was changed meanwhile; try again", remnant.source.text());
    if (also) CARBON_TRY(also(change));
    store(change.draft(), after);
    return {};
  }));
  remnant = after;
  return {};
}

Result<std::optional<Remnant>> remnant_of(const Site& site, ObjectId table) {
  CARBON_ASSIGN(const auto remains, read_remains(site, select_remains(site.tenant(), table)));
  return remains.empty() ? std::nullopt : std::optional(remains.front());
}

Result<std::vector<Remnant>> remains_at(const Site& site, const TableName& source) {
  return read_remains(site, {SELECT_REMAINS " AND source = $2", {site.tenant(), json::serialize(source.to_json())}});
}

Result<std::vector<Remnant>> all_remains(const Site& site) {
  return read_remains(site, {SELECT_REMAINS, {site.tenant()}});
}

Result<std::vector<Remnant>> all_remains(catalog::Draft& draft) {
  return draft.transaction().run({SELECT_REMAINS, {draft.tenant()}}).and_then(remains_in);
}

bool is_of(const Remnant& remnant, const Entry& entry) {
  const std::string& uuid = catalog::uuid_of(entry.metadata);
  // A view that Carbon has had to create anew has another uuid.
  return uuid.empty() || uuid == remnant.uuid || (remnant.kind == Kind::view && remnant.dropped_by_ms > 0);
}

Result<Found> find(const Site& site, const Remnant& remnant) {
  using enum Found::State;
  Result<std::optional<Entry>> entry = site.upstream->load(remnant.kind, remnant.source);
  if (failed_with(entry, ErrorKind::unavailable)) return Failure(entry.error());
  if (!entry) return Found{.state = broken, .fault = entry.error().message};
  if (!*entry) return Found();
  if (!is_of(remnant, **entry)) return Found{another, *std::move(entry)};
  return Found{(*entry)->file == remnant.file ? same : moved, *std::move(entry)};
}

}  // namespace carbon::cutover
