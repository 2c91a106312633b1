#include "upkeep/cleaning.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "iceberg/retention.h"
#include "tables/commit.h"
#include "tenancy/locations.h"

namespace carbon::upkeep {
namespace {

using iceberg::Expired;
using storage::FileInfo;

constexpr int max_looks = 20;
constexpr std::size_t max_orphans_named = 100;
constexpr std::string_view gc_is_off = "The table has gc.enabled=false";

Result<Expired> find_expired(const OpenTable& opened, const iceberg::TableMetadata& table) {
  return iceberg::find_expired(
      table, {opened.policy.max_snapshot_age_seconds * 1000, opened.policy.min_snapshots_to_keep}, opened.now_ms());
}

/// Removes those of `surveyed` that are still expired when the commit lands, and gives them.
Result<Expired> commit_expiry(const OpenTable& opened, const Expired& surveyed) {
  Expired expired;
  const auto decide = [&](const iceberg::TableMetadata& table) -> Result<std::vector<iceberg::TableUpdate>> {
    if (!iceberg::may_delete_files(table.properties)) return unavailable("{}", gc_is_off);
    CARBON_ASSIGN(expired, find_expired(opened, table));
    std::erase_if(expired.snapshot_ids, [&](std::int64_t id) { return !surveyed.snapshot_ids.contains(id); });
    std::vector<iceberg::TableUpdate> updates;
    updates.reserve(expired.refs.size() + 1);
    for (const std::string& name : expired.refs) updates.emplace_back(iceberg::RemoveSnapshotRef{name});
    updates.emplace_back(iceberg::RemoveSnapshots{std::ranges::to<std::vector>(expired.snapshot_ids)});
    return updates;
  };
  CARBON_TRY(catalog::commit_decided(opened.context, opened.name(), decide));
  return expired;
}

/// Hadoop's convention for what is not data. A partition's folder may start so too.
bool is_hidden(std::string_view below_location) {
  return std::ranges::any_of(split(below_location, '/'), [](std::string_view name) {
    return (name.starts_with('_') || name.starts_with('.')) && !name.contains('=');
  });
}

/// A place that Carbon gave to the table was empty. One that came with a registered table may hold other tables' files,
/// as a `write.data.path` often does.
std::vector<std::string> places_to_sweep(const catalog::Table& table) {
  return table.is_registered ? std::vector{table.location} : table.locations;
}

void name_some(std::vector<std::string>& named, std::string_view file) {
  if (named.size() < max_orphans_named) named.push_back(printable(file));
}

bool skips(const OpenTable& opened, Step& step) {
  if (iceberg::may_delete_files(opened.metadata->properties)) return false;
  step = {Outcome::skipped, std::string(gc_is_off)};
  return true;
}

}  // namespace

Result<void> Cleaning::extend(const OpenTable& opened, const std::set<std::int64_t>& leaving) {
  Result<void> added = reach_.add(opened, leaving);
  if (!added) reach_ = {};
  return added;
}

Result<void> Cleaning::expire_snapshots(const OpenTable& opened, Step& step) {
  if (skips(opened, step)) return {};
  CARBON_ASSIGN(Expired expired, find_expired(opened, *opened.metadata));
  if (expired.empty()) return {};
  CARBON_TRY(extend(opened, expired.snapshot_ids));
  CARBON_ASSIGN(const std::vector<FileInfo> files, reach_.left_behind(opened, expired.snapshot_ids));
  if (look_again_) {
    CARBON_ASSIGN(const OpenTable now, look_again_());
    CARBON_ASSIGN(expired, commit_expiry(now, expired));
    if (expired.empty()) return {};
  }
  step.outcome = Outcome::done;
  step.snapshots = std::ssize(expired.snapshot_ids);
  const auto own_rule = opened.metadata->properties.lower_bound("history.expire.");
  if (own_rule != opened.metadata->properties.end() && own_rule->first.starts_with("history.expire.")) {
    step.message = "The table's history.expire properties come before the policy";
  }
  if (!expired.refs.empty()) step.message = "Past their max-ref-age-ms: " + join(expired.refs, ", ");
  return remove(files, Reason::expired, step);
}

Result<void> Cleaning::remove_orphans(const OpenTable& opened, Step& step) {
  if (opened.table->custody && opened.context.tenant().upstream) {
    step = {Outcome::skipped, "Until the tenant is detached, such files may be of commits at the upstream catalog"};
    return {};
  }
  if (skips(opened, step)) return {};
  const std::int64_t safe_before_ms = opened.now_ms() - (opened.policy.orphan_age_seconds * 1000);
  CARBON_TRY(extend(opened));
  CARBON_ASSIGN(const storage::StorePtr store, opened.context.store());
  const std::vector<std::string> locations = places_to_sweep(*opened.table);
  for (const std::string& location : locations) {
    const auto holds_it = [&](const std::string& other) { return tenancy::is_strictly_below(location, other); };
    if (std::ranges::any_of(locations, holds_it)) continue;
    CARBON_TRY(store->walk(location, [&](std::vector<FileInfo> files) {
      std::erase_if(files, [&](const FileInfo& each) {
        return each.modified_ms >= safe_before_ms || reach_.holds(each.file) ||
               !tenancy::holds_file(locations, each.file) || is_hidden(each.file.substr(location.size()));
      });
      if (!files.empty()) step.outcome = Outcome::done;
      return opened.still_wanted().and_then([&] { return remove(files, Reason::orphaned, step); });
    }));
  }
  return {};
}

Result<void> Cleaning::remove(std::span<const FileInfo> files, Reason reason, Step& step) {
  if (!look_again_) {
    for (const FileInfo& each : files) {
      step.removed.add(each.bytes);
      if (reason == Reason::orphaned) name_some(step.orphans, each.file);
    }
    return {};
  }
  for (int looks = 1; !files.empty(); ++looks) {
    if (looks > max_looks) return unavailable("The table keeps changing, so its files cannot be deleted safely now");
    CARBON_ASSIGN(const OpenTable now, look_again_());
    if (!iceberg::may_delete_files(now.metadata->properties)) return unavailable("{}", gc_is_off);
    if (!reach_.covers(now.stored->version)) CARBON_TRY(extend(now));
    const std::size_t count = std::min(files.size(), storage::ObjectStore::max_files_at_once);
    CARBON_ASSIGN(const bool removed, remove_some(now, files.first(count), reason, step));
    if (!removed) continue;
    files = files.subspan(count);
    looks = 0;
  }
  return {};
}

Result<bool> Cleaning::remove_some(const OpenTable& opened, std::span<const FileInfo> files, Reason reason,
                                   Step& step) {
  std::vector<std::string> doomed;
  std::vector<std::string> orphans;
  Amount total = step.removed;
  for (const FileInfo& each : files) {
    if (reach_.holds(each.file) || !tenancy::holds_file(opened.table->locations, each.file)) continue;
    doomed.push_back(each.file);
    total.add(each.bytes);
    if (reason == Reason::orphaned) name_some(orphans, each.file);
  }
  if (doomed.empty()) return true;
  CARBON_ASSIGN(const storage::StorePtr store, opened.context.store());
  // Under the tenant's lock, so that no commit is just landing, and the ledger has the deletion before it happens.
  CARBON_ASSIGN(const bool unchanged, opened.context.change<bool>([&](catalog::Change& change) -> Result<bool> {
    CARBON_ASSIGN(const auto table,
                  change.find_table(catalog::Kind::table, opened.table->id, access::Privilege::table_write_data));
    if (!reach_.covers(table->version)) return false;
    CARBON_TRY(opened.lease->confirm(change.draft()));
    change.record(*table, "table.files-deleted",
                  {{"reason", reason == Reason::expired ? "expired" : "orphaned"},
                   {"files", doomed.size()},
                   {"bytes", total.bytes - step.removed.bytes},
                   {"orphans", json::to_array(orphans)}});
    return true;
  }));
  if (!unchanged) return false;
  CARBON_TRY(store->remove_many(doomed));
  step.removed = total;
  for (const std::string& file : orphans) name_some(step.orphans, file);
  return true;
}

}  // namespace carbon::upkeep
