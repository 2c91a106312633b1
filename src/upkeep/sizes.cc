#include "upkeep/sizes.h"

#include <algorithm>
#include <map>

#include "upkeep/step.h"

namespace carbon::upkeep {

Result<Sizes> measure_sizes(const OpenTable& opened, std::size_t max_snapshots) {
  using iceberg::ListedManifest;
  std::vector<const iceberg::Snapshot*> snapshots;
  const iceberg::Snapshot* next = opened.metadata->current_snapshot();
  while (next != nullptr && snapshots.size() < max_snapshots && !std::ranges::contains(snapshots, next)) {
    snapshots.push_back(next);
    next = next->parent_id ? opened.metadata->find_snapshot(*next->parent_id) : nullptr;
  }

  CARBON_ASSIGN(iceberg::Manifests manifests, opened.manifests());
  std::map<std::string, Amount> measured;  // by path, since snapshots share most of their manifests
  const auto measure = [&](const ListedManifest& listed, const iceberg::Manifest& manifest) -> Result<void> {
    Amount& amount = measured[listed.path];
    for (const iceberg::ContentFile& file : manifest.files) amount.add(file.content_size.value_or(file.size_bytes));
    return {};
  };
  Sizes all;
  const auto add_up = [&](const iceberg::Snapshot& snapshot, const iceberg::ListPtr& list) -> Result<void> {
    std::vector<const ListedManifest*> unread;
    for (const ListedManifest& listed : list->manifests) {
      if (measured.try_emplace(listed.path).second) unread.push_back(&listed);
    }
    CARBON_TRY(manifests.each(unread, measure));
    Amount total;
    for (const ListedManifest& listed : list->manifests) total.add(measured.at(listed.path).bytes);
    all.sizes.emplace_back(snapshot.id, total.bytes);
    return {};
  };
  CARBON_TRY(manifests.each_list(snapshots, add_up));
  return all;
}

}  // namespace carbon::upkeep
