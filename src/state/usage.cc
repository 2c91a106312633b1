#include "state/usage.h"

namespace carbon::catalog {

void Usage::count(TenantId tenant, ObjectId table, Report report, std::int64_t now_ms) {
  const std::scoped_lock lock(mutex_);
  Count& count = pending_[{tenant, table, report}];
  count = {.total = count.total + 1, .last_ms = now_ms};
}

Result<void> Usage::flush() {
  const std::scoped_lock only_flusher(flushing_);
  std::unique_lock lock(mutex_);
  const auto taken = std::exchange(pending_, {});
  lock.unlock();
  std::vector<database::Statement> statements;
  for (const auto& [key, count] : taken) {
    const auto& [tenant, table, report] = key;
    statements.push_back(
        {"INSERT INTO table_usage (tenant_id, table_id, report, total, last_ms) VALUES ($1, $2, $3, $4, $5)"
         " ON CONFLICT (tenant_id, table_id, report) DO UPDATE SET total = table_usage.total + $4, last_ms = $5",
         {tenant, table, report_names[report], count.total, count.last_ms}});
  }
  Result<void> stored = statements.empty() ? Result<void>() : database_.write(std::move(statements));
  if (!failed_with(stored, ErrorKind::unavailable)) return stored;
  lock.lock();
  for (const auto& [key, older] : taken) {
    Count& count = pending_[key];
    count = {.total = older.total + count.total, .last_ms = std::max(older.last_ms, count.last_ms)};
  }
  return stored;
}

Result<std::map<Report, Usage::Count>> Usage::read(TenantId tenant, ObjectId table) {
  CARBON_TRY(flush());
  const database::Statement select{
      "SELECT report, total, last_ms FROM table_usage WHERE tenant_id = $1 AND table_id = $2", {tenant, table}};
  CARBON_ASSIGN(const database::Rows rows, database_.read(select));
  std::map<Report, Count> counts;
  for (const database::Row& row : rows) {
    if (const auto report = report_names.parse(row[0].text())) counts[*report] = {row[1].integer(), row[2].integer()};
  }
  return counts;
}

}  // namespace carbon::catalog
