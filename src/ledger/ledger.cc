#include "ledger/ledger.h"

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
  " fingerprint FROM ledger WHERE tenant_id = $1"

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
                       .operation = row[9].id<OperationId>()});
  }
  return entries;
}

}  // namespace

Result<Revision> read_revision(database::Transaction& transaction, TenantId tenant) {
  return transaction.run({"SELECT seq, token FROM revisions WHERE tenant_id = $1", {tenant}}).transform(revision_in);
}

Result<Revision> lock_revision(database::Transaction& transaction, TenantId tenant) {
  return transaction
      .run({"INSERT INTO revisions VALUES ($1, 0, $2)"
            " ON CONFLICT (tenant_id) DO UPDATE SET seq = revisions.seq RETURNING seq, token",
            {tenant, Uuid{}}})
      .transform(revision_in);
}

Statement store_revision(TenantId tenant, Revision revision) {
  return {"INSERT INTO revisions VALUES ($1, $2, $3) ON CONFLICT (tenant_id) DO UPDATE SET seq = $2, token = $3",
          {tenant, revision.seq, revision.token}};
}

Statement append(TenantId tenant, const Entry& entry) {
  return {
      "INSERT INTO ledger (tenant_id, seq, time_ms, type, principal, acting_for, channel, operation_id, object_id,"
      " snapshot_id, detail, fingerprint) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
      {tenant, entry.seq, entry.time_ms, entry.type, entry.principal, entry.acting_for, entry.channel, entry.operation,
       entry.object_id, entry.snapshot_id, json::serialize(entry.detail), entry.fingerprint}};
}

Result<std::vector<Entry>> read_entries(database::Database& database, TenantId tenant, const Query& query) {
  Statement select{SELECT_ENTRIES " AND seq > $2 ORDER BY seq LIMIT $3", {tenant, query.after, query.limit}};
  if (query.object_id) {
    select.sql = SELECT_ENTRIES " AND seq > $2 AND object_id = $4 ORDER BY seq LIMIT $3";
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

}  // namespace carbon::ledger
