#include "upkeep/cleaning.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "iceberg/ancestry.h"
#include "iceberg/retention.h"
#include "tables/commit.h"
#include "tables/next_version.h"
#include "tenancy/locations.h"

namespace carbon::upkeep {
namespace {

using iceberg::Expired;
using storage::FileInfo;

constexpr int max_looks = 20;
constexpr std::size_t max_orphans_named = 100;
constexpr std::string_view gc_is_off = "The table has gc.enabled=false";

/// A view that is never refreshed must not keep its sources' history for ever.
constexpr std::int64_t longest_wait_ms = 14LL * 24 * 3600 * 1000;

/// Keeps all from a snapshot at which a materialized view waits up to the current one.
Result<void> keep_awaited(const OpenTable& opened, const iceberg::TableMetadata& table, Expired& expired) {
  const catalog::Dependents* dependents = opened.context.catalog().dependents;
  if (dependents == nullptr || expired.snapshot_ids.empty()) return {};
  CARBON_ASSIGN(const catalog::StatePtr state, opened.context.catalog().states.latest(opened.context.tenant().id));
  const std::vector<std::int64_t> awaited = dependents->waiting_at(*state, *opened.table);
  if (awaited.empty() || !table.current_snapshot_id()) return {};
  std::vector<std::int64_t> between;
  for (const iceberg::Snapshot* each : iceberg::Ancestry(table).of(*table.current_snapshot_id())) {
    between.push_back(each->id);
    if (std::ranges::contains(awaited, each->id)) {
      for (const std::int64_t id : std::exchange(between, {})) expired.snapshot_ids.erase(id);
    }
    if (each->timestamp_ms < opened.now_ms() - longest_wait_ms) break;
  }
  return {};
}

Result<Expired> find_expired(const OpenTable& opened, const iceberg::TableMetadata& table) {
  CARBON_ASSIGN(
      Expired expired,
      iceberg::find_expired(table, {opened.policy.max_snapshot_age_seconds * 1000, opened.policy.min_snapshots_to_keep},
                            opened.now_ms()));
  CARBON_TRY(keep_awaited(opened, table, expired));
  return expired;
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

std::set<std::int64_t> unnamed_snapshots(const iceberg::TableMetadata& table) {
  std::set<std::int64_t> ids(std::from_range, std::views::transform(table.snapshots, &iceberg::Snapshot::id));
  for (const iceberg::SnapshotRef& ref : std::views::values(table.refs)) ids.erase(ref.snapshot_id);
  return ids;
}

/// Between an erasure's expiry and its deletions, only this file tells the expired files from those of a new write.
std::string erasure_list_of(const catalog::Table& table) { return table.location + "/metadata/_erasure.json"; }

/// Passes the files of the table's own places to `visit`, but for hidden ones.
Result<void> sweep(const OpenTable& opened, storage::ObjectStore& store,
                   const std::function<Result<void>(std::vector<FileInfo>)>& visit) {
  const std::vector<std::string> locations = places_to_sweep(*opened.table);
  for (const std::string& location : locations) {
    const auto holds_it = [&](const std::string& other) { return tenancy::is_strictly_below(location, other); };
    if (std::ranges::any_of(locations, holds_it)) continue;
    CARBON_TRY(store.walk(location, [&](std::vector<FileInfo> files) {
      std::erase_if(files, [&](const FileInfo& each) {
        return !tenancy::holds_file(locations, each.file) || is_hidden(each.file.substr(location.size()));
      });
      return opened.still_wanted().and_then([&] { return visit(std::move(files)); });
    }));
  }
  return {};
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
  if (!added) reach_.clear();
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
  return sweep(opened, *store, [&](std::vector<FileInfo> files) {
    std::erase_if(files,
                  [&](const FileInfo& each) { return each.modified_ms >= safe_before_ms || reach_.holds(each.file); });
    if (!files.empty()) step.outcome = Outcome::done;
    return remove(files, Reason::orphaned, step);
  });
}

Result<std::set<std::string>> Cleaning::expire_all(const OpenTable& opened, storage::ObjectStore& store, Step& step) {
  const std::set<std::int64_t> leaving = unnamed_snapshots(*opened.metadata);
  CARBON_TRY(extend(opened, leaving));
  CARBON_ASSIGN(const std::vector<FileInfo> files, reach_.left_behind(opened, leaving));
  std::set<std::string> paths(std::from_range, std::views::transform(files, &FileInfo::file));
  const Result<std::string> earlier = store.get(erasure_list_of(*opened.table), 1024 * mib);
  if (!failed_with(earlier, ErrorKind::not_found)) {
    CARBON_ASSIGN(const json::Value listed, earlier.and_then(json::parse_stored));
    paths.insert_range(json::strings_in(listed));
  }
  step.snapshots = std::ssize(leaving);
  if (!look_again_ || leaving.empty()) return paths;
  CARBON_TRY(store.put(erasure_list_of(*opened.table), json::serialize(json::Array(paths.begin(), paths.end()))));
  const auto decide = [&](const iceberg::TableMetadata& table) -> Result<std::vector<iceberg::TableUpdate>> {
    iceberg::RemoveSnapshots update;
    std::ranges::set_intersection(leaving, unnamed_snapshots(table), std::back_inserter(update.snapshot_ids));
    return std::vector<iceberg::TableUpdate>{std::move(update)};
  };
  CARBON_TRY(catalog::commit_decided(opened.context, opened.name(), decide));
  return paths;
}

Result<std::int64_t> Cleaning::forget_history(const OpenTable& opened, Step& step) {
  CARBON_ASSIGN(const storage::StorePtr store, opened.context.store());
  CARBON_ASSIGN(std::set<std::string> doomed, expire_all(opened, *store, step));
  CARBON_ASSIGN(const OpenTable now, look_again_ ? look_again_() : opened);
  if (look_again_) {
    reach_.clear();  // it holds the metadata file from before the expiry
    CARBON_TRY(extend(now));
  }
  const std::int64_t safe_before_ms = now.now_ms() - (now.policy.orphan_age_seconds * 1000);
  const std::int64_t version = catalog::file_number(now.stored->file).value_or(0);
  std::int64_t young = 0;
  CARBON_TRY(sweep(now, *store, [&](std::vector<FileInfo> files) {
    std::erase_if(files, [&](const FileInfo& each) {
      if (doomed.erase(each.file) > 0) return false;
      if (reach_.holds(each.file)) return true;
      const std::optional<std::int64_t> number = catalog::file_number(each.file);
      if (number) return *number >= version;
      young += each.modified_ms >= safe_before_ms ? 1 : 0;
      return each.modified_ms >= safe_before_ms;
    });
    return remove(files, Reason::erased, step);
  }));
  // Those outside the places that are swept.
  std::vector<FileInfo> rest;
  rest.reserve(doomed.size());
  for (const std::string& path : doomed) rest.push_back({path});
  CARBON_TRY(remove(rest, Reason::erased, step));
  if (look_again_) CARBON_TRY(store->remove(erasure_list_of(*opened.table)));
  return young;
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
                  {{"reason", std::array{"expired", "orphaned", "erased"}[std::to_underlying(reason)]},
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
