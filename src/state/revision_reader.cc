#include "state/revision_reader.h"

#include <ranges>

namespace carbon::catalog {
namespace {

constexpr std::chrono::seconds slow_failure{1};

void finish(std::vector<RevisionReader::Done>& all, const Result<void>& outcome) {
  for (RevisionReader::Done& done : all) done(outcome);
}

}  // namespace

RevisionReader::RevisionReader(const Registry& registry, database::Database& database, Memory& memory)
    : registry_(registry),
      database_(database),
      memory_(memory),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void RevisionReader::confirm(TenantId tenant, Done done) {
  std::unique_lock lock(mutex_);
  const bool was_idle = waiting_.empty();
  std::vector<Done>& others = waiting_[tenant];
  const std::optional<Error> outage = outage_;
  if (!outage) others.push_back(std::exchange(done, nullptr));
  lock.unlock();
  if (was_idle) wake_.notify_one();
  if (outage) done(Failure(*outage));
}

void RevisionReader::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [&] { return !waiting_.empty(); })) {
    Waiting waiting = std::exchange(waiting_, {});
    lock.unlock();
    const Instant began = this_instant();
    const Result<void> served = without_exceptions([&] { return serve(waiting); });
    if (!served) {
      for (std::vector<Done>& some : std::views::values(waiting)) finish(some, served);
    }
    lock.lock();
    outage_ = !served && this_instant() - began >= slow_failure ? std::optional(served.error()) : std::nullopt;
    if (!outage_) continue;
    waiting = std::exchange(waiting_, {});
    lock.unlock();
    for (std::vector<Done>& some : std::views::values(waiting)) finish(some, served);
    lock.lock();
  }
}

Result<void> RevisionReader::serve(Waiting& waiting) {
  std::set<TenantId> tenants{TenantId{}, revocation_list};
  tenants.insert_range(std::views::keys(waiting));
  const Instant asked = this_instant();
  CARBON_ASSIGN(auto revisions, ledger::read_revisions(database_, tenants));
  const auto is_behind = [&](TenantId tenant) {
    const auto known = memory_[tenant];
    return !known->confirm(revisions[tenant], asked) && known->last();
  };
  std::set<TenantId> behind_for_all;
  for (const TenantId needed_by_all : {TenantId{}, revocation_list}) {
    if (is_behind(needed_by_all)) behind_for_all.insert(needed_by_all);
  }
  for (auto& [tenant, some] : waiting) {
    std::set<TenantId> behind = behind_for_all;
    if (is_behind(tenant)) behind.insert(tenant);
    if (behind.empty()) {
      finish(some, {});
      continue;
    }
    // It refuses a task only after it has stopped, which is after this thread.
    std::ignore = catching_up_.submit(tenant.hex(), [this, asked, behind, held = std::move(some)]() mutable {
      finish(held, without_exceptions([&] -> Result<void> {
               for (const TenantId each : behind) CARBON_TRY(memory_[each]->refresh(registry_, database_, each, asked));
               return {};
             }));
    });
  }
  return {};
}

}  // namespace carbon::catalog
