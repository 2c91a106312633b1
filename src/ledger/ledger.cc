#include "ledger/ledger.h"

#include "base/clock.h"
#include "base/text.h"

namespace carbon::ledger {
namespace {

using database::Rows;
using database::Statement;

Revision revision_in(const Rows& rows) {
  if (rows.empty()) return {};
  return {.seq = rows[0][0].integer(), .token = rows[0][1].id<Uuid>()};
}

#define SELECT_ENTRIES                                                                                       \
  "SELECT type, object_id, detail, snapshot_id, seq, time_ms, principal, acting_for, channel, operation_id," \
  " fingerprint, token FROM ledger WHERE tenant_id = $1"

Result<std::vector<Entry>> entries_in(const Rows& rows) {
  std::vector<Entry> entries;
  for (const database::Row& row : rows) {
    CARBON_ASSIGN(const json::Value detail, json::parse_stored(row[2].text()));
    entries.push_back({.type = row[0].text(),
                       .object_id = row[1].optional_text(),
                       .detail = detail.as_object(),
                       .snapshot_id = row[3].optional_integer(),
                       .fingerprint = row[10].optional_text(),
                       .seq = row[4].integer(),
                       .time_ms = row[5].integer(),
                       .principal = row[6].text(),
                       .acting_for = row[7].optional_text(),
                       .channel = row[8].text(),
                       .operation = row[9].id<OperationId>(),
                       .id = row[11].id<Uuid>()});
  }
  return entries;
}

}  // namespace

ShownEntry shown(const Entry& entry) {
  return {entry.seq,     entry.time_ms,   entry.type,      entry.principal,   entry.acting_for,
          entry.channel, entry.operation, entry.object_id, entry.snapshot_id, entry.detail};
}

Result<Revision> read_revision(database::Transaction& transaction, TenantId tenant) {
  return transaction.run({"SELECT seq, token FROM revisions WHERE tenant_id = $1", {tenant}}).transform(revision_in);
}

Result<std::map<TenantId, Revision>> read_revisions(database::Database& database, const std::set<TenantId>& tenants) {
  std::string list;
  for (const TenantId tenant : tenants) list.append(tenant.hex()).push_back(',');
  const Statement select{"SELECT tenant_id, seq, token FROM revisions WHERE tenant_id = ANY (string_to_array($1, ','))",
                         {std::move(list)}};
  CARBON_ASSIGN(const Rows rows, database.read(select));
  std::map<TenantId, Revision> revisions;
  for (const database::Row& row : rows) revisions[row[0].id<TenantId>()] = {row[1].integer(), row[2].id<Uuid>()};
  return revisions;
}

Result<Revision> lock_revision(database::Transaction& transaction, TenantId tenant) {
  return transaction
      .run({"INSERT INTO revisions (tenant_id, seq, token) VALUES ($1, 0, $2)"
            " ON CONFLICT (tenant_id) DO UPDATE SET seq = revisions.seq RETURNING seq, token",
            {tenant, Uuid{}}})
      .transform(revision_in);
}

Statement store_revision(TenantId tenant, Revision revision) {
  return {
      "INSERT INTO revisions (tenant_id, seq, token) VALUES ($1, $2, $3) ON CONFLICT (tenant_id) DO UPDATE SET seq = "
      "$2, token = $3",
      {tenant, revision.seq, revision.token}};
}

Statement append(TenantId tenant, const Entry& entry, Uuid token, const std::set<std::string>& touched) {
  std::string lines;
  for (const std::string& row : touched) lines.append(row).push_back('\n');
  return {
      "INSERT INTO ledger (tenant_id, seq, time_ms, type, principal, acting_for, channel, operation_id, object_id,"
      " snapshot_id, detail, fingerprint, token, touched)"
      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
      {tenant, entry.seq, entry.time_ms, entry.type, entry.principal, entry.acting_for, entry.channel, entry.operation,
       entry.object_id, entry.snapshot_id, json::serialize(entry.detail), entry.fingerprint, token, std::move(lines)}};
}

Statement erase_before(TenantId tenant, std::int64_t time_ms) {
  return {"DELETE FROM ledger WHERE tenant_id = $1 AND time_ms < $2", {tenant, time_ms}};
}

Result<std::optional<Trail>> read_trail(database::Transaction& transaction, TenantId tenant, Revision from,
                                        std::size_t limit) {
  const Statement select{
      "SELECT seq, token, touched FROM ledger WHERE tenant_id = $1 AND seq >= $2 ORDER BY seq LIMIT $3",
      {tenant, from.seq, limit + 2}};
  CARBON_ASSIGN(const Rows rows, transaction.run(select));
  if (rows.empty() || revision_in(rows) != from || rows.size() > limit + 1) return std::nullopt;
  Trail trail{.end = {rows.back()[0].integer(), rows.back()[1].id<Uuid>()}};
  for (const database::Row& row : std::span(rows).subspan(1)) {
    for (const std::string_view line : split(row[2].text(), '\n')) trail.touched.emplace(line);
  }
  trail.touched.erase("");
  return trail;
}

Result<std::vector<Entry>> read_entries(database::Database& database, TenantId tenant, const Query& query) {
  Statement select{query.newest_first ? SELECT_ENTRIES " AND seq < $2 ORDER BY seq DESC LIMIT $3"
                                      : SELECT_ENTRIES " AND seq > $2 ORDER BY seq LIMIT $3",
                   {tenant, query.newest_first && query.after == 0 ? INT64_MAX : query.after, query.limit}};
  if (query.object_id) {
    if (printable(*query.object_id) != *query.object_id) return std::vector<Entry>();
    select.sql = query.newest_first ? SELECT_ENTRIES " AND seq < $2 AND object_id = $4 ORDER BY seq DESC LIMIT $3"
                                    : SELECT_ENTRIES " AND seq > $2 AND object_id = $4 ORDER BY seq LIMIT $3";
    select.parameters.emplace_back(query.object_id);
  }
  return database.read(select).and_then(entries_in);
}

Result<std::vector<Entry>> find_landed(database::Transaction& transaction, TenantId tenant, const std::string& prefix,
                                       std::size_t limit) {
  // Sorting by an expression keeps the planner on the fingerprints' index, instead of walking the ledger backwards.
  const Statement select{SELECT_ENTRIES " AND fingerprint >= $2 AND fingerprint < $3 ORDER BY -seq LIMIT $4",
                         {tenant, prefix, prefix + 'g', limit}};
  return transaction.run(select).and_then(entries_in);
}

Result<std::vector<Entry>> find_by_statement(database::Transaction& transaction, TenantId tenant,
                                             OperationId operation) {
  const Statement select{SELECT_ENTRIES " AND operation_id = $2 AND channel = 'sql' ORDER BY seq + 0",
                         {tenant, operation}};
  return transaction.run(select).and_then(entries_in);
}

}  // namespace carbon::ledger
