#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "base/enum_names.h"
#include "database/database.h"

namespace carbon::catalog {

enum class Report : std::uint8_t { scan, commit, plan, statement };
inline constexpr EnumNames<Report, 4> report_names{{"scan", "commit", "plan", "statement"}};

/// Counts the scans and commits that engines report, and the plans and statements that Carbon serves. They are
/// statistics, not an audit: a crash loses those since the last flush. Safe to share between threads.
class Usage {
 public:
  struct Count {
    std::int64_t total = 0;
    std::optional<std::int64_t> last_ms;
  };

  explicit Usage(database::Database& database) : database_(database) {}

  void count(TenantId tenant, ObjectId table, Report report, std::int64_t now_ms);
  Result<void> flush();
  Result<std::map<Report, Count>> read(TenantId tenant, ObjectId table);

 private:
  database::Database& database_;
  std::mutex flushing_;
  std::mutex mutex_;
  std::map<std::tuple<TenantId, ObjectId, Report>, Count> pending_;
};

}  // namespace carbon::catalog
