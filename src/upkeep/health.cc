#include "upkeep/health.h"

#include "upkeep/cleaning.h"
#include "upkeep/repair.h"
#include "upkeep/shape.h"

namespace carbon::upkeep {
namespace {

struct Findings {
  Shape shape;
  Step expiry;
  Step orphans;
  iceberg::Faults::Counts faults;
};

bool keeps_deleted_rows(const Shape& shape, const iceberg::TableMetadata& table) {
  if (shape.position_deletes.files + shape.equality_deletes.files + shape.deletion_vectors.files > 0) return true;
  return std::ranges::any_of(table.snapshots, [&](const iceberg::Snapshot& snapshot) {
    const std::string operation = snapshot.summary.find("operation").value_or("");
    if (operation != "delete" && operation != "overwrite") return false;
    return snapshot.parent_id ? table.find_snapshot(*snapshot.parent_id) != nullptr
                              : &snapshot != table.snapshots.data();
  });
}

std::vector<std::string> advice_on(const Findings& findings, const OpenTable& opened) {
  const Policy& policy = opened.policy;
  const auto& [shape, expiry, orphans, faults] = findings;
  std::vector<std::string> advice;
  bool has_work = faults.total() > 0;
  if (has_work) advice.emplace_back("Repair what can give other engines wrong rows: " + describe(faults));
  const auto advise = [&](std::int64_t count, bool is_on, std::string_view text) {
    if (count == 0) return;
    advice.emplace_back(fmt::format("{} ({}){}", text, count, is_on ? "" : "; the policy has that switched off"));
    has_work = has_work || is_on;
  };
  advise(expiry.snapshots, policy.expire_snapshots, "Expire the snapshots that are past their retention");
  advise(orphans.removed.files, policy.remove_orphans, "Remove the old files that no snapshot names");
  advise(shape.to_compact.files, policy.compact, "Compact the small files and delete files that slow scans down");
  advise(shape.manifests_to_rewrite.files, policy.rewrite_manifests,
         "Merge the small manifests that slow planning down");
  if (keeps_deleted_rows(shape, *opened.metadata)) {
    advice.emplace_back(
        "Rows that were deleted or changed can still be read from its files; where they must not be, `carbon table "
        "erase` removes them");
  }
  if (expiry.outcome == Outcome::skipped) advice.emplace_back(expiry.message + ", so nothing is reclaimed");
  if (!shape.foreign_file.empty()) {
    advice.emplace_back(
        fmt::format("No key to this table opens {}, which is outside its locations", shape.foreign_file));
  }
  if (has_work && opened.context.platform().setup().settings.paused) {
    advice.emplace_back("The catalog is paused, so no upkeep runs until `carbon resume`");
  } else if (has_work) {
    advice.emplace_back(policy.enabled ? "Upkeep is on; `carbon table maintain TABLE --apply` does it now"
                                       : "Upkeep is off; `carbon upkeep set TABLE --enabled true` turns it on, and "
                                         "`carbon table maintain TABLE --apply` does it once");
  }
  return advice;
}

}  // namespace

Result<Health> health_of(const OpenTable& opened) {
  Findings findings;
  auto& [shape, expiry, orphans, faults] = findings;
  CARBON_ASSIGN(shape, shape_of(opened));
  CARBON_ASSIGN(faults, faults_of(opened));
  Cleaning dry_run(nullptr);
  CARBON_TRY(dry_run.expire_snapshots(opened, expiry));
  CARBON_TRY(dry_run.remove_orphans(opened, orphans));

  return Health{opened.table->id_text(),
                shape.data,
                {shape.small, shape.small_below_bytes},
                {shape.position_deletes, shape.equality_deletes, shape.deletion_vectors},
                shape.manifests,
                {opened.metadata->snapshots.size(), expiry.snapshots},
                {expiry.removed.bytes + orphans.removed.bytes, expiry.removed, orphans.removed},
                {faults},
                opened.policy,
                advice_on(findings, opened)};
}

}  // namespace carbon::upkeep
