#include "upkeep/visit.h"

#include <array>

#include "base/text.h"
#include "upkeep/repair.h"
#include "upkeep/rewriting.h"

namespace carbon::upkeep {
namespace {

struct Task {
  std::string_view name;  ///< also that of its switch
  bool Policy::* is_on;   ///< null for the repair, which is listed only if there is a fault
  std::function<Result<void>(const OpenTable&, Step&)> run;
};

}  // namespace

Result<void> visit(const LookAgain& look, sql::StatementRunner& statements, bool apply, std::vector<ShownStep>& steps) {
  Cleaning cleaning(apply ? look : nullptr);
  // Expiry is first, so that the snapshot which readers had before a compaction outlives this run.
  const auto tasks = std::to_array<Task>({
      {"expire_snapshots", &Policy::expire_snapshots, std::bind_front(&Cleaning::expire_snapshots, &cleaning)},
      {"remove_orphans", &Policy::remove_orphans, std::bind_front(&Cleaning::remove_orphans, &cleaning)},
      {"repair", nullptr, [&](const OpenTable& opened, Step& step) { return repair(opened, statements, apply, step); }},
      {"compact", &Policy::compact,
       [&](const OpenTable& opened, Step& step) { return compact(opened, statements, apply, step); }},
      {"rewrite_manifests", &Policy::rewrite_manifests,
       [&](const OpenTable& opened, Step& step) { return rewrite_manifests(opened, statements, apply, step); }},
  });
  bool may_be_damaged = false;
  for (const Task& task : tasks) {
    CARBON_ASSIGN(const OpenTable opened, look());
    Step step;
    const bool is_repair = task.is_on == nullptr;
    if (!is_repair && !(opened.policy.*task.is_on)) {
      step = {Outcome::skipped, "The policy has it switched off"};
    } else if (may_be_damaged) {
      step = {Outcome::skipped, "Until the table is repaired, a rewrite could bring deleted rows back"};
    } else if (!is_repair && opened.table->is_fronted()) {
      step = {Outcome::skipped, "The upstream catalog holds the table, and keeps it until it is cut over"};
    } else if (const Result<void> ran = without_exceptions([&] { return task.run(opened, step); }); !ran) {
      const bool may_pass = failed_with(ran, ErrorKind::unavailable) || failed_with(ran, ErrorKind::commit_failed);
      // A manifest that cannot be read is no fault to repair, and fails each of the other steps.
      if (is_repair && step.outcome == Outcome::nothing_to_do && !may_pass) continue;
      may_be_damaged = is_repair;
      step.outcome = may_pass ? Outcome::deferred : Outcome::failed;
      step.message = ran.error().message;
    }
    if (is_repair && step.outcome == Outcome::nothing_to_do) continue;
    if (!apply && step.outcome == Outcome::done) step.outcome = Outcome::would_do;
    steps.emplace_back(task.name, step.outcome, printable(step.message), step.snapshots, step.removed.files,
                       step.removed.bytes, step.files_added, step.orphans);
  }
  return {};
}

std::optional<std::string> failure_in(const std::vector<ShownStep>& steps) {
  if (const auto found = std::ranges::find(steps, Outcome::failed, &ShownStep::outcome); found != steps.end())
    return found->message;
  return std::nullopt;
}

}  // namespace carbon::upkeep
