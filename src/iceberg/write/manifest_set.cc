#include "iceberg/write/manifest_set.h"

#include <ranges>

#include "base/ids.h"
#include "base/text.h"
#include "iceberg/write/partition.h"

namespace carbon::iceberg {
namespace {

/// So that one commit does not pay for all that other writers have left.
constexpr std::size_t max_merged_manifests = 1000;

std::vector<std::vector<const ListedManifest*>> small_groups(std::span<const ListedManifest> manifests,
                                                             const Scan& scan, const WriteSettings& settings,
                                                             std::int32_t least, const auto& tier_of,
                                                             std::size_t most) {
  std::map<std::tuple<std::int32_t, bool, int>, std::vector<const ListedManifest*>> tiers;
  for (const ListedManifest& listed : manifests) {
    const auto layout = scan.layouts.find(listed.spec_id.value_or(-1));
    if (layout == scan.layouts.end() || !is_writable(scan, *layout->second.spec)) continue;
    if (listed.size_bytes >= settings.target_manifest_bytes / 2) continue;
    auto& group = tiers[{*listed.spec_id, listed.holds_deletes, tier_of(listed)}];
    if (group.size() < most) group.push_back(&listed);
  }
  const auto is_full = [&](const auto& group) { return std::ssize(group) >= least; };
  return tiers | std::views::values | std::views::filter(is_full) | std::ranges::to<std::vector>();
}

}  // namespace

Result<void> ManifestSet::add(std::int32_t spec_id, const ContentFile& file, EntryStatus status) {
  CARBON_ASSIGN(const Layout* layout, scan_.layout(spec_id));
  const bool holds_deletes = file.content != Content::data;
  if (!is_writable(scan_, *layout->spec))
    return bad_request("its partition spec {} has a transform or a column that is not known", spec_id);
  const auto manifest = open_.try_emplace({spec_id, holds_deletes}, table_, *layout, holds_deletes, snapshot_id_).first;
  CARBON_TRY(manifest->second.add(file, status));
  return std::cmp_less(manifest->second.size(), settings_.target_manifest_bytes) ? Result<void>() : end(manifest);
}

Result<void> ManifestSet::end(Open::iterator manifest) {
  auto [bytes, listed] = std::move(open_.extract(manifest).mapped()).finish();
  listed.path = concat(settings_.metadata_folder, "/", Uuid::random().text(), "-m0.avro");
  return put_(ended_.emplace_back(std::move(listed)).path, std::move(bytes));
}

Result<std::vector<ListedManifest>> ManifestSet::take() {
  while (!open_.empty()) CARBON_TRY(end(open_.begin()));
  return std::exchange(ended_, {});
}

std::vector<std::vector<const ListedManifest*>> groups_to_merge(std::span<const ListedManifest> manifests,
                                                                const Scan& scan, const WriteSettings& settings) {
  if (settings.manifests_to_merge == 0) return {};
  return small_groups(
      manifests, scan, settings, settings.manifests_to_merge,
      [&](const ListedManifest& listed) {
        int tier = 0;
        for (std::int64_t files = listed.counts.value().live_files(); (files /= settings.manifests_to_merge) > 0;)
          ++tier;
        return tier;
      },
      max_merged_manifests);
}

std::vector<std::vector<const ListedManifest*>> small_manifests(std::span<const ListedManifest> manifests,
                                                                const Scan& scan, const WriteSettings& settings) {
  return small_groups(manifests, scan, settings, 2, [](const ListedManifest&) { return 0; }, SIZE_MAX);
}

}  // namespace carbon::iceberg
