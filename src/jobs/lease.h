#pragma once

#include <atomic>

#include "jobs/job.h"
#include "jobs/kind.h"
#include "state/states.h"

namespace carbon::jobs {

/// How long a job stays with a replica that sends no heartbeat.
inline constexpr std::int64_t lease_ms = 15'000;

/// One replica's hold on one job, which the runner renews for as long as this object lives. A replica can stall past
/// its end, so work that must not overlap with a successor's confirms it first. Safe to share between threads.
class Lease {
 public:
  enum class Stop : std::uint8_t { none, paused, server_stopping, lost };

  Lease(catalog::States& states, database::Database& database, const Kind& of_kind, Job taken, Uuid attempt)
      : kind(of_kind), job(std::move(taken)), states_(states), database_(database), attempt_(attempt) {}

  /// Takes a pending job that is due by `due_ms`. Null if it is pending no more, or has been put off.
  static Result<std::shared_ptr<Lease>> take(catalog::States& states, database::Database& database, const Kind& kind,
                                             TenantId tenant, Uuid id, std::int64_t now_ms, std::int64_t due_ms);

  const Kind& kind;
  Job job;                               ///< as it was taken. A run that has got somewhere may reset its `failures`
  std::atomic<bool> is_stopped = false;  ///< set once check() fails

  Uuid attempt() const { return attempt_; }

  /// Goes by the last heartbeat, and costs nothing. Fails with canceled if the job was canceled or the lease is lost,
  /// and with unavailable if the server is stopping or the catalog has been paused.
  Result<void> check() const;
  Guard guard() const {
    return [this] { return check(); };
  }
  /// The same, by what the database says now.
  Result<void> verify();
  /// Under the tenant's lock: fails with canceled unless the lease stands.
  Result<void> confirm(catalog::Draft& draft) const;

  /// Stores how far the job is. That also counts for one which has been canceled meanwhile.
  database::Statement progress(const json::Object& so_far) const;
  Result<void> report(const json::Object& so_far) const { return database_.write({progress(so_far)}); }
  /// For a job that is about to end, and whose input should not outlast it.
  database::Statement forget_input() const;

  // For the runner.
  void stop(Stop reason);
  Result<void> renew(std::int64_t now_ms);
  /// Ends the job, or leaves it to be taken again, as its kind says. It does nothing once the lease is lost.
  Result<void> finish(const Result<Next>& outcome, std::int64_t now_ms) const;
  /// The same for a job whose replica has sent no heartbeat since `lapsed_ms`.
  Result<void> recover(std::int64_t lapsed_ms, std::int64_t now_ms) const;

 private:
  struct Ending {
    State state = State::pending;
    std::optional<std::string> error;
    std::int64_t failures = 0;
    Next next_ms;
    std::int64_t lease_until_ms = INT64_MAX;  ///< it counts only if the lease has not been renewed beyond this
  };

  database::Statement select_own() const;
  Ending interruption(std::string reason, std::int64_t now_ms) const;
  Result<void> end(const Ending& ending, std::int64_t now_ms) const;

  catalog::States& states_;
  database::Database& database_;
  const Uuid attempt_;
  std::atomic<Stop> stop_ = Stop::none;
};

using LeasePtr = std::shared_ptr<Lease>;

/// When the lease of each running job ends, by its attempt.
Result<std::map<Uuid, std::int64_t>> read_leases(database::Database& database);
/// For a process that has the database to itself, and has just started.
Result<void> end_all_leases(database::Database& database);

}  // namespace carbon::jobs
