#pragma once

#include <functional>

#include "access/privilege.h"
#include "base/result.h"
#include "database/database.h"

namespace carbon::jobs {

class Lease;

/// Of a run that has gone well: when the job is to run again, if time alone calls for that.
using Next = std::optional<std::int64_t>;

/// The pause after a failure, which doubles with each further one.
struct Backoff {
  std::int64_t first_ms = 1000;
  std::int64_t longest_ms = 60'000;
};

/// Finds work that follows from stored rows, so that nobody has to queue it.
struct Finder {
  /// Selects `tenant_id` and `job_key` of each job that is due. `$1` is the time now, less `age_ms`.
  std::string sql;
  std::function<std::int64_t()> age_ms;
  bool after_changes = false;  ///< whether it is asked after each change, and not just every second

  /// One job of the server's, while `SELECT 1 FROM rows` gives any.
  static Finder any(database::Literal rows, std::function<std::int64_t()> age = nullptr);
  /// One job of the server's for each value of `key` in `rows`.
  static Finder each(database::Literal key, database::Literal rows);
};

/// The built-in store's files are on one replica, and only that one takes the jobs which need them.
enum class NeedsStore : std::uint8_t { no, of_tenant, named_by_key };

/// What callers need on a job's object.
struct Rights {
  std::optional<access::Privilege> to_see;  ///< beyond seeing the object
  access::Privilege to_cancel;
};

struct Kind {
  std::string_view name;
  /// It must be safe to repeat, and give up soon once the lease's check() fails. Failing with `canceled` ends the job
  /// as canceled.
  std::function<Result<Next>(Lease&)> run;
  std::vector<Finder> finders;
  /// In each replica.
  std::size_t max_running = 1;
  std::size_t max_running_per_tenant = 1;
  /// Without one, a failure ends the job.
  std::optional<Backoff> backoff = Backoff();
  /// Whether it starts again after a crash, a stop or a pause. If not, it ends as interrupted.
  bool resumes = true;
  /// A paused catalog may be a restored copy, which must not delete files or speak for the live one.
  bool stops_while_paused = true;
  NeedsStore needs_store = NeedsStore::no;
  /// For work that stays needed: how long after a cancellation it is queued again.
  std::optional<std::int64_t> restart_ms;
  /// Without them it is Carbon's own business, and the API does not show it.
  std::optional<Rights> rights;
  std::size_t history = 0;  ///< how many ended jobs are kept for each object
};

/// For a kind's `run` whose work never sets a time.
inline Result<Next> done(const Result<void>& outcome) {
  return outcome.transform([] { return Next(); });
}

}  // namespace carbon::jobs
