#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/json.h"
#include "base/message.h"
#include "database/database.h"

namespace carbon::ledger {

/// A point in a tenant's history. `seq` is that of its last ledger entry. The token is random, so a history that was
/// rewound and written again does not pass for the same.
struct Revision {
  std::int64_t seq = 0;
  Uuid token;

  bool operator==(const Revision&) const = default;
};

/// A tenant that has had no change is at the default revision.
Result<Revision> read_revision(database::Transaction& transaction, TenantId tenant);
/// Leaves out those at the default revision. For a shared database only.
Result<std::map<TenantId, Revision>> read_revisions(database::Database& database, const std::set<TenantId>& tenants);
/// Also keeps every other change to the tenant out until the transaction ends.
Result<Revision> lock_revision(database::Transaction& transaction, TenantId tenant);
database::Statement store_revision(TenantId tenant, Revision revision);

struct Entry {
  std::string type;  ///< as in `table.committed`
  std::optional<std::string> object_id;
  json::Object detail;
  std::optional<std::int64_t> snapshot_id;
  std::optional<std::string> fingerprint;  ///< by which find_landed() finds it

  // Set when the entry is recorded.
  std::int64_t seq = 0;
  std::int64_t time_ms = 0;
  std::string principal;
  std::optional<std::string> acting_for;
  std::string channel;
  OperationId operation;
  Uuid id;  ///< Set when it is read. It is its revision's token, so unlike `seq` it is not used again after a rewind.
};

struct ShownEntry {
  std::int64_t seq = 0;
  json::Time time;
  std::string type;
  std::string principal;
  json::Nullable<std::string> acting_for;
  std::string channel;
  OperationId operation_id;
  json::Nullable<std::string> object_id;
  json::Nullable<json::BigId> snapshot_id;
  json::Object detail;

  static json::About about() { return {.name = "LedgerEntry"}; }
};

ShownEntry shown(const Entry& entry);

/// `token` is that of the revision that the entry makes, and `touched` names the rows that change with it.
database::Statement append(TenantId tenant, const Entry& entry, Uuid token, const std::set<std::string>& touched);

/// Only for a ledger that is nobody's audit.
database::Statement erase_before(TenantId tenant, std::int64_t time_ms);

/// What has changed since a revision.
struct Trail {
  Revision end;
  std::set<std::string> touched;
};

/// Nothing if `from` is not in the tenant's history, or lies more than `limit` entries back.
Result<std::optional<Trail>> read_trail(database::Transaction& transaction, TenantId tenant, Revision from,
                                        std::size_t limit);

struct Query {
  std::int64_t after = 0;
  std::size_t limit = 0;
  std::optional<std::string> object_id;
  bool newest_first = false;  ///< `after` is then above what is read, or 0 for the end
};

/// In the order of `seq`, which has no gaps within a tenant.
Result<std::vector<Entry>> read_entries(database::Database& database, TenantId tenant, const Query& query);

/// The newest entries whose fingerprint, which is hex digits, starts with `prefix`.
Result<std::vector<Entry>> find_landed(database::Transaction& transaction, TenantId tenant, const std::string& prefix,
                                       std::size_t limit);

/// What an engine has changed for a SQL statement, in order.
Result<std::vector<Entry>> find_by_statement(database::Transaction& transaction, TenantId tenant,
                                             OperationId operation);

}  // namespace carbon::ledger
