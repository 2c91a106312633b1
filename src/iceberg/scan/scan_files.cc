#include "iceberg/scan/scan_files.h"

#include <set>

#include "iceberg/scan/pruning.h"

namespace carbon::iceberg {
namespace {

class Search {
 public:
  Search(const Scan& scan, Manifests& manifests) : scan_(scan), manifests_(manifests), deletes_(scan) {
    for (const Snapshot* snapshot : scan.snapshots) snapshot_ids_.insert(snapshot->id);
  }

  Result<void> run(const TakeTask& take) {
    CARBON_TRY(manifests_.each_list(scan_.snapshots, [&](const Snapshot&, const ListPtr& list) {
      choose_from(*list);
      return Result<void>();
    }));
    CARBON_TRY(each_match(of_deletes_, [&](PlannedFile file) -> Result<void> {
      CARBON_TRY(deletes_.add(std::move(file)));
      if (deletes_.memory_bytes() <= manifests_.max_bytes()) return {};
      return too_large("The scan has too many delete files: the limit max_manifest_bytes is {}; compact the table",
                       manifests_.max_bytes());
    }));
    return each_match(of_data_, [&](const PlannedFile& file) -> Result<void> {
      CARBON_ASSIGN(const std::vector<const PlannedFile*> deletes, deletes_.find(file));
      ++manifests_.tally.data_files;
      return take(file, deletes);
    });
  }

 private:
  bool is_in_range(std::optional<std::int64_t> snapshot_id) const {
    return !snapshot_id || snapshot_ids_.contains(*snapshot_id);
  }

  bool may_match(const ListedManifest& listed) const {
    const auto layout = listed.spec_id ? scan_.layouts.find(*listed.spec_id) : scan_.layouts.end();
    if (listed.live_files == 0) return false;
    // A list does not say which of its manifests are DuckDB's: see Layout::may_hold().
    if (layout == scan_.layouts.end() || (listed.holds_deletes && scan_.layouts.size() > 1)) return true;
    return summaries_may_match(layout->second.sure_filter, *layout->second.spec, listed);
  }

  void choose_from(const ManifestList& list) {
    for (const ListedManifest& listed : list.manifests) {
      if (scan_.is_incremental &&
          (listed.holds_deletes || !is_in_range(listed.added_snapshot_id) || !paths_.insert(listed.path).second)) {
        continue;
      }
      if (may_match(listed)) {
        (listed.holds_deletes ? of_deletes_ : of_data_).push_back(&chosen_.emplace_back(listed));
      } else {
        ++manifests_.tally.manifests_pruned;
      }
    }
  }

  bool may_match(const ListedManifest& listed, const Layout& layout, const ContentFile& file) const {
    if (scan_.is_incremental && !(file.is_added && is_in_range(file.snapshot_id))) return false;
    if (!layout.may_hold(file)) return false;
    return (listed.holds_deletes && scan_.reads_whole_files) || columns_may_match(scan_.filter.expression, file);
  }

  Result<void> each_match(std::span<const ListedManifest* const> chosen, const auto& take) {
    return manifests_.each(chosen, [&](const ListedManifest& listed, const Manifest& manifest) -> Result<void> {
      CARBON_ASSIGN(const Layout* layout, scan_.layout(listed.spec_id.value_or(manifest.spec_id)));
      // Unsigned, since the counts are a client's, and their sum may wrap.
      auto next_row_id = static_cast<std::uint64_t>(listed.first_row_id.value_or(0));
      for (const ContentFile& file : manifest.files) {
        if ((file.content != Content::data) != listed.holds_deletes) {
          return bad_request("it has data files where its list promises delete files, or the reverse");
        }
        std::optional<std::int64_t> first_row_id;
        if (listed.first_row_id) first_row_id = file.first_row_id.value_or(static_cast<std::int64_t>(next_row_id));
        if (!file.first_row_id) next_row_id += static_cast<std::uint64_t>(file.record_count);
        if (!may_match(listed, *layout, file)) continue;
        CARBON_ASSIGN(std::vector<Value> partition, layout->partition_of(file));
        CARBON_TRY(take(PlannedFile{&file, layout, std::move(partition),
                                    file.sequence_number.value_or(listed.sequence_number), first_row_id}));
      }
      return {};
    });
  }

  const Scan& scan_;
  Manifests& manifests_;
  std::set<std::int64_t> snapshot_ids_;
  std::set<std::string> paths_;  ///< of an incremental scan's manifests, which later snapshots list again
  std::deque<ListedManifest> chosen_;
  std::vector<const ListedManifest*> of_data_;
  std::vector<const ListedManifest*> of_deletes_;
  DeleteIndex deletes_;
};

}  // namespace

Result<void> scan_files(const Scan& scan, Manifests& manifests, const TakeTask& take) {
  return Search(scan, manifests).run(take);
}

}  // namespace carbon::iceberg
