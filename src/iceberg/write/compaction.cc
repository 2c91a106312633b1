#include "iceberg/write/compaction.h"

#include <algorithm>
#include <map>
#include <set>

namespace carbon::iceberg {
namespace {

using Reach = CompactionRules::Reach;

/// Below this a file costs about as much to write again as to leave.
constexpr std::int64_t negligible_bytes = 256LL * 1024;

std::int64_t size_of(const TaskPtr& task) { return task->data.file.size_bytes; }

bool is_thinned_out(const Task& task) {
  double deleted = 0;
  for (const ContentFile* each : task.own_deletes()) deleted += static_cast<double>(each->record_count);
  return deleted > 0 && deleted >= 0.3 * static_cast<double>(task.data.file.record_count);
}

std::vector<TaskPtr> choose_in_partition(const std::vector<TaskPtr>& tasks, const CompactionRules& rules) {
  if (rules.reach == Reach::full) return tasks;
  std::vector<std::int64_t> sizes;
  std::set<const TableFile*> deletes;
  for (const TaskPtr& task : tasks) {
    if (size_of(task) < rules.small_below_bytes) sizes.push_back(size_of(task));
    for (const auto& each : task->deletes) deletes.insert(each.get());
  }
  std::ranges::sort(sizes);
  if (rules.reach == Reach::thrifty) sizes.resize(like_sized(sizes));
  const auto is_small = [&](const TaskPtr& task) { return !sizes.empty() && size_of(task) <= sizes.back(); };
  const auto must_go = [&](const TaskPtr& task) {
    if (task->deletes.empty()) return false;
    return rules.reach == Reach::thorough || is_thinned_out(*task) ||
           std::ssize(task->deletes) >= rules.min_input_files ||
           (is_small(task) && std::ssize(deletes) >= rules.min_input_files);
  };
  if (std::ssize(sizes) < rules.min_input_files && std::ranges::none_of(tasks, must_go)) return {};
  return {std::from_range,
          std::views::filter(tasks, [&](const TaskPtr& task) { return is_small(task) || must_go(task); })};
}

}  // namespace

std::size_t like_sized(std::span<const std::int64_t> sizes) {
  std::size_t count = 0;
  double below = 0;
  for (std::size_t at = 0; at < sizes.size(); below += static_cast<double>(sizes[at++])) {
    if (sizes[at] <= negligible_bytes || static_cast<double>(sizes[at]) <= below) count = at + 1;
  }
  return count;
}

Result<std::vector<std::vector<TaskPtr>>> choose_files(const Scan& scan, std::span<const TaskPtr> tasks,
                                                       const CompactionRules& rules) {
  std::map<std::pair<std::int32_t, std::vector<Value>>, std::vector<TaskPtr>> partitions;
  for (const TaskPtr& task : tasks) {
    CARBON_ASSIGN(const Layout* layout, scan.layout(task->data.spec_id));
    CARBON_ASSIGN(std::vector<Value> values, layout->partition_of(task->data.file));
    partitions[{task->data.spec_id, std::move(values)}].push_back(task);
  }
  std::vector<std::vector<TaskPtr>> groups;
  for (const std::vector<TaskPtr>& partition : std::views::values(partitions)) {
    if (std::vector<TaskPtr> chosen = choose_in_partition(partition, rules); !chosen.empty())
      groups.push_back(std::move(chosen));
  }
  return groups;
}

Result<std::vector<ContentFile>> needless_deletes(const Snapshot* snapshot, std::span<const TaskPtr> kept,
                                                  Manifests& manifests) {
  std::set<const TableFile*> met;
  std::set<std::string> needed;
  for (const TaskPtr& task : kept) {
    for (const auto& each : task->deletes) {
      if (met.insert(each.get()).second) needed.insert(each->file.identity());
    }
  }
  CARBON_ASSIGN(const ListPtr list, manifests.list_of(snapshot));
  std::vector<const ListedManifest*> of_deletes;
  for (const ListedManifest& listed : list->manifests) {
    if (listed.holds_deletes) of_deletes.push_back(&listed);
  }
  std::vector<ContentFile> needless;
  CARBON_TRY(manifests.each(of_deletes, [&](const ListedManifest&, const Manifest& manifest) {
    std::ranges::copy_if(manifest.files, std::back_inserter(needless),
                         [&](const ContentFile& file) { return !needed.contains(file.identity()); });
    return Result<void>();
  }));
  return needless;
}

}  // namespace carbon::iceberg
