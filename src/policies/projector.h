#pragma once

#include <set>

#include "planning/manifests.h"
#include "policies/build_requests.h"
#include "policies/inputs.h"
#include "sql/statement_runner.h"

namespace carbon::policies {

/// Finds restricted readers their projections, and has those built by jobs, in engine sessions of its own. Safe to
/// share between threads.
class Projector final : public catalog::ReadResolver {
 public:
  Projector(catalog::Catalog& catalog, sql::StatementRunner& statements, iceberg::ManifestCache& manifests,
            const Options& options);
  ~Projector() override { stop(); }

  /// Ends all waits, and all later ones at once.
  void stop();

  Result<catalog::SubstitutePtr> resolve(const catalog::View& view, const catalog::View::Found& source) override;
  catalog::SubstitutePtr find(const catalog::State& state, ObjectId table, std::string_view key) const override {
    return projections().named(state, table, key);
  }
  /// Calls `resume` once, when the projection is there, its build has failed, or the wait is over. It does not block.
  void await(TenantId tenant, const catalog::Context::Awaited& awaited, Waiters::Resume resume);

  const Options& options() const { return options_; }

  /// To be called several times a second: stores what has been used, and looks for the builds of other replicas.
  Result<void> poll();

 private:
  struct Restricted {
    access::Restriction restriction;
    std::string digest;
    mutable std::atomic<std::int64_t> noted_ms = 0;
  };
  using RestrictedPtr = std::shared_ptr<const Restricted>;

  struct Waiting {
    BuildKey key;
    catalog::Context::Awaited awaited;
    Instant until;
  };

  Result<RestrictedPtr> know(const catalog::View& view, ObjectId table);
  Result<Inputs> inputs_for(const catalog::View& view, const catalog::Table& table, const Restricted& known);
  Result<catalog::SubstitutePtr> outline_for(const catalog::View& view, const catalog::Table& table,
                                             const Restricted& known);
  Failure ask_for(const catalog::View& view, const catalog::Table& table, const Restricted& known);
  Result<jobs::Next> run_build(jobs::Lease& lease);
  Result<void> remove_idle(const jobs::Job& job);
  Result<bool> is_over(const Waiting& waiting);
  Result<void> wake_waiters();
  Result<void> store_uses();

  catalog::Catalog& catalog_;
  sql::StatementRunner& statements_;
  iceberg::ManifestCache& manifests_;
  const Options options_;
  const sql::Options engine_options_;
  sql::Sessions sessions_{engine_options_};
  LruCache<Restricted> known_{16 * mib};
  Waiters waiters_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::map<Uuid, Waiting> waiting_;
  std::set<BuildKey> used_;
};

}  // namespace carbon::policies
