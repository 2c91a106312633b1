#pragma once

#include <condition_variable>
#include <thread>

#include "base/periodic.h"
#include "base/waiters.h"
#include "base/worker_pool.h"
#include "jobs/lease.h"
#include "jobs/queue.h"
#include "jobs/search.h"
#include "state/stores.h"

namespace carbon::jobs {

/// Does this replica's share of all background work. Safe to share between threads once its kinds have been added.
class Runner {
 public:
  /// Is told of each run of a job, and of each poll under the name `scheduler`.
  using Observer = std::function<void(std::string_view name, bool went_well)>;

  Runner(catalog::Registry& registry, catalog::States& states, catalog::Stores& stores, database::Database& database,
         const Clock& clock);
  ~Runner() { stop(); }

  /// What its `run` refers to must last until stop().
  void add(Kind kind);
  /// Null if there is none.
  const Kind* kind_named(std::string_view name) const;
  std::vector<const Kind*> kinds() const;

  /// Takes back the jobs that an earlier process has left, if no other can be running.
  Result<void> recover_own();
  /// From now on it polls and sends heartbeats by itself, at least every `pause`.
  void start(std::chrono::milliseconds pause, Observer observer);
  /// Interrupts the jobs that it runs, and waits for them. Leases from take() are still renewed.
  void stop();

  /// Has it look for pending jobs now. After a change with a ledger entry it does so by itself, within 0.2 s.
  void wake();
  /// Calls `resume` once: when the job may have ended, or at `until`. It does not block.
  void await(Uuid job, Instant until, Waiters::Resume resume);

  /// For work that goes on in the caller's own thread. Fails with canceled if the job is pending no more. If the lease
  /// is dropped without finish(), it lapses, and the job runs as any other.
  Result<LeasePtr> take(const Job& job);
  /// Queues such a job, and takes it.
  Result<LeasePtr> hold(Job job);
  Result<void> finish(const Lease& lease, const Result<Next>& outcome);

  /// How long ago something must have been stored, for a replica that is alive to have taken a lease on it.
  std::int64_t abandoned_after_ms() const;

  // The steps that start() repeats.
  /// Queues what the finders find, recovers jobs whose lease has lapsed, and starts what is due.
  Result<void> poll();
  /// Renews its leases, and stops the jobs that have been canceled, taken over or paused.
  Result<void> send_heartbeats();

 private:
  struct Lane {
    explicit Lane(Kind of_kind);

    const Kind kind;
    WorkerPool pool;
    std::map<TenantId, std::set<Uuid>> submitted;  ///< under the mutex
  };

  void schedule(const std::stop_token& stop, std::chrono::milliseconds pause);
  Result<void> search(const Search& finders);
  Result<void> start_due();
  void submit(Lane& lane, const Pending& job);
  /// Gives whether the job was this replica's to run.
  Result<bool> run(const Kind& kind, const Pending& job);
  Result<bool> has_store_for(const Kind& kind, const Pending& job);
  Result<LeasePtr> take(const Kind& kind, TenantId tenant, Uuid id, std::int64_t due_ms);
  std::vector<LeasePtr> own_leases();

  catalog::States& states_;
  catalog::Stores& stores_;
  database::Database& database_;
  const Clock& clock_;
  const std::int64_t started_ms_ = clock_.now_ms();
  Observer observer_ = [](std::string_view, bool) {};
  std::map<std::string_view, Lane> lanes_;
  Search every_poll_;
  Search after_changes_;
  Waiters waiters_;

  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool is_woken_ = false;
  bool has_changes_ = false;
  bool is_stopped_ = false;
  std::optional<Instant> next_due_;
  std::vector<std::weak_ptr<Lease>> leases_;

  std::optional<Periodic> heartbeats_;
  std::jthread scheduler_;
};

}  // namespace carbon::jobs
