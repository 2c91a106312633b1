#include "facts/quality/checker.h"

#include <algorithm>

#include "base/log.h"

namespace carbon::facts {

Checker::Checker(catalog::Catalog& catalog, sql::Junction& junction, iceberg::ManifestCache& cache,
                 const Options& options)
    : catalog_(catalog),
      junction_(junction),
      cache_(cache),
      options_(options),
      pool_({.threads = options.max_running_checks,
             .threads_per_lane = (options.max_running_checks + 1) / 2,
             .waiting_per_lane = 64,
             .gives_way = true}) {}

void Checker::stop() {
  is_stopping_ = true;
  pool_.stop();
}

Result<void> Checker::tend() {
  CARBON_ASSIGN(const auto due, due_tables(catalog_));
  const std::scoped_lock lock(mutex_);
  for (const auto& key : due) {
    const auto work = [this, key] {
      const Result<void> ran = without_exceptions([&] { return run(key.first, key.second); });
      if (!ran) log::error("Cannot run checks. " + ran.error().message);
      const std::scoped_lock again(mutex_);
      busy_.erase(key);
    };
    if (!busy_.contains(key) && pool_.submit(key.first.hex(), work)) busy_.insert(key);
  }
  return {};
}

Result<void> Checker::run(TenantId tenant, ObjectId table) {
  CARBON_ASSIGN(std::optional<Turn> turn, Turn::take(catalog_, tenant, table));
  if (!turn) return {};
  const auto next_ms = run_checks(tenant, table, *turn);
  const bool was_cut_short = failed_with(next_ms, ErrorKind::gone) || failed_with(next_ms, ErrorKind::commit_failed);
  if (!next_ms && !was_cut_short) return Failure(next_ms.error());
  return turn->end(next_ms.value_or(catalog_.clock.now_ms() + options_.check_delay_ms));
}

Result<std::optional<std::int64_t>> Checker::run_checks(TenantId tenant, ObjectId table, Turn& turn) {
  const auto still_wanted = [&] -> Result<void> {
    if (is_stopping_) return gone("The server is stopping");
    return turn.renew();
  };
  CARBON_ASSIGN(const catalog::StatePtr state, catalog_.states.latest(tenant));
  const Judge judge{catalog_, junction_, cache_, tenant, state, still_wanted};
  const auto is_live = [&](const catalog::State& in) {
    return in.table(table) && in.table(table)->stage == catalog::Stage::live;
  };
  if (!is_live(*state)) return std::nullopt;
  CARBON_ASSIGN(const std::vector<Check> checks, read_checks(catalog_.database, tenant, table));
  std::optional<std::int64_t> next_ms;
  const auto look_again_at = [&](std::int64_t time_ms) { next_ms = std::min(next_ms.value_or(INT64_MAX), time_ms); };
  for (const Check& check : checks) {
    const std::int64_t retry_ms = catalog_.clock.now_ms() + (options_.check_retry_seconds * 1000);
    CARBON_TRY(still_wanted());
    const Verdict* known = check.current(*state, catalog_.clock.now_ms());
    if (known != nullptr && known->seq <= turn.forced_seq) known = nullptr;
    const bool stands = known != nullptr && known->outcome != Outcome::could_not_run;
    CARBON_ASSIGN(const Verdict verdict, stands ? *known : judge.run(check));
    if (verdict.until_ms) look_again_at(*verdict.until_ms);
    if (verdict.outcome == Outcome::could_not_run) look_again_at(retry_ms);
    if (known != nullptr && known->outcome == verdict.outcome) continue;
    CARBON_TRY(catalog_.states.change(tenant, [&](catalog::Draft& draft) -> Result<void> {
      CARBON_TRY(turn.confirm(draft));
      return is_live(draft.state()) ? store_verdict(draft, check, verdict) : gone("The table has been dropped");
    }));
  }
  return next_ms;
}

}  // namespace carbon::facts
