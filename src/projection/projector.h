#pragma once

#include <set>

#include "planning/manifests.h"
#include "projection/demands.h"
#include "sql/junction.h"

namespace carbon::projection {

/// Finds restricted readers their projections, and has those built on threads and engine sessions of its own. Safe to
/// share between threads.
class Projector final : public catalog::ReadResolver {
 public:
  Projector(catalog::Catalog& catalog, sql::Junction& junction, iceberg::ManifestCache& manifests,
            const Options& options);
  ~Projector() override { stop(); }

  /// Its builds are left to be taken up again.
  void stop();

  Result<catalog::ProjectionPtr> resolve(const catalog::View& view, const catalog::TablePtr& table) override;
  /// Calls `resume` once, when the projection is there, its build has failed, or the wait is over. It does not block.
  void await(TenantId tenant, const catalog::Context::Awaited& awaited, Waiters::Resume resume);

  const Options& options() const { return options_; }

  /// To be called several times a second: starts the builds that are due, and looks for those of other replicas.
  Result<void> tend();
  /// Every few seconds: removes what is idle.
  Result<void> sweep();

 private:
  struct Known {
    access::Restriction restriction;
    std::string digest;
    mutable std::atomic<std::int64_t> noted_ms = 0;
  };
  using KnownPtr = std::shared_ptr<const Known>;

  struct Waiting {
    DemandKey key;
    catalog::Context::Awaited awaited;
    Instant until;
  };

  Result<KnownPtr> know(const catalog::View& view, ObjectId table);
  Failure ask_for(const catalog::View& view, const catalog::Table& table, const Known& known);
  void start(const DemandKey& key);
  Result<bool> is_over(const Waiting& waiting);
  Result<void> wake_waiters();
  Result<void> store_uses();

  catalog::Catalog& catalog_;
  sql::Junction& junction_;
  iceberg::ManifestCache& manifests_;
  const Options options_;
  const sql::Options engine_options_;
  sql::Sessions sessions_{engine_options_};
  LruCache<Known> known_{16 * mib};
  Waiters waiters_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::map<Uuid, Waiting> waiting_;
  std::map<DemandKey, KnownPtr> used_;
  std::set<DemandKey> busy_;
  WorkerPool pool_;
};

}  // namespace carbon::projection
