#include "iceberg/write/snapshot_writer.h"

#include <algorithm>
#include <ranges>

#include "base/ids.h"
#include "iceberg/write/list_writer.h"
#include "iceberg/write/manifest_set.h"
#include "iceberg/write/totals.h"

namespace carbon::iceberg {
namespace {

using Listed = std::vector<ListedManifest>;
using Replaces = FileChange::Replaces;

constexpr std::size_t few_entries = 100;

std::vector<const ListedManifest*> pointers_to(const Listed& all, const auto& is_wanted) {
  std::vector<const ListedManifest*> found;
  for (const ListedManifest& listed : all) {
    if (is_wanted(listed)) found.push_back(&listed);
  }
  return found;
}

/// Those with a live file, each with what format 1 may have left out.
Result<Listed> live_manifests(const Snapshot* snapshot, Manifests& manifests) {
  CARBON_ASSIGN(const ListPtr list, manifests.list_of(snapshot));
  Listed all = list->manifests;
  const auto bare = pointers_to(list->manifests, [](const ListedManifest& listed) { return !listed.counts; });
  CARBON_TRY(manifests.each(bare, [&](const ListedManifest& listed, const Manifest& manifest) {
    ListedManifest& whole = all[static_cast<std::size_t>(&listed - list->manifests.data())];
    whole.size_bytes = manifest.size_bytes;
    whole.spec_id = listed.spec_id.value_or(manifest.spec_id);
    whole.added_snapshot_id = listed.added_snapshot_id.value_or(snapshot->id);
    whole.counts.emplace();
    for (const ContentFile& file : manifest.files)
      whole.counts->add(file.is_added ? EntryStatus::added : EntryStatus::existing, file.record_count);
    return Result<void>();
  }));
  std::erase_if(all, [](const ListedManifest& listed) { return listed.counts->live_files() == 0; });
  return all;
}

/// From the summary if it has them all and the list bears them out, and else from the manifests.
Result<FileSums> totals_of(const Snapshot* snapshot, const Listed& live, Manifests& manifests, bool trusts_summary) {
  FileSums listed;
  for (const ListedManifest& each : live) {
    (each.holds_deletes ? listed.delete_files : listed.data_files) += each.counts->live_files();
    (each.holds_deletes ? listed.position_deletes : listed.records) += each.counts->live_rows();
  }
  const auto stated = snapshot != nullptr && trusts_summary ? totals_in(snapshot->summary.fields()) : std::nullopt;
  if (stated && stated->data_files == listed.data_files && stated->records == listed.records &&
      stated->delete_files == listed.delete_files &&
      stated->position_deletes + stated->equality_deletes == listed.position_deletes) {
    return *stated;
  }
  FileSums summed;
  const auto all = pointers_to(live, [](const ListedManifest&) { return true; });
  CARBON_TRY(manifests.each(all, [&](const ListedManifest&, const Manifest& manifest) {
    for (const ContentFile& file : manifest.files) summed.add(file);
    return Result<void>();
  }));
  return summed;
}

/// Carries a parent's manifests over into its child.
class Carrier {
 public:
  Carrier(const FileChange& change, const Scan& scan, Manifests& manifests, ManifestSet& output)
      : change_(change), scan_(scan), manifests_(manifests), output_(output) {}

  /// Those that name a changed file are written again, and the small ones merged.
  Result<Listed> carry(Listed before, const WriteSettings& settings) {
    if (change_.replaces == Replaces::partitions) CARBON_TRY(find_replaced_partitions(before));
    if (!change_.removed.empty() || !change_.restated.empty() || change_.replaces != Replaces::nothing || forgets())
      CARBON_TRY(apply_change(before));
    std::erase_if(before, [&](const ListedManifest& listed) { return replaced_.contains(listed.path); });
    const bool merges_all = change_.rewrites == FileChange::Rewrites::small;
    for (const auto& group :
         merges_all ? small_manifests(before, scan_, settings) : groups_to_merge(before, scan_, settings)) {
      CARBON_TRY(manifests_.each(
          group, [&](const ListedManifest& listed, const Manifest& manifest) { return rewrite(listed, manifest); }));
      CARBON_TRY(end_manifests());
    }
    std::erase_if(before, [&](const ListedManifest& listed) { return replaced_.contains(listed.path); });
    written_.append_range(before);
    return std::move(written_);
  }

  FileSums removed;
  std::set<std::pair<std::int32_t, std::string>> changed_partitions;

 private:
  bool forgets() const { return change_.rewrites == FileChange::Rewrites::forgetting; }

  std::pair<std::int32_t, std::vector<Value>> partition_of(std::int32_t spec_id, const ContentFile& file) const {
    const auto values =
        scan_.layout(spec_id).and_then([&](const Layout* layout) { return layout->partition_of(file); });
    return {spec_id, values.value_or({})};
  }

  Result<void> find_replaced_partitions(const Listed& before) {
    for (const TableFile& each : change_.added) partitions_.insert(partition_of(each.spec_id, each.file));
    const auto is_laid_out_otherwise = [&](const ListedManifest& listed) {
      return !listed.holds_deletes && listed.spec_id != change_.added.front().spec_id;
    };
    if (std::ranges::none_of(before, is_laid_out_otherwise)) return {};
    return bad_request(
        "The table has files from before its partitioning changed, which may hold rows of these "
        "partitions too. Run OPTIMIZE with FULL first, or give each partition column a value");
  }

  bool is_removed(std::int32_t spec_id, const ContentFile& file) const {
    if (change_.replaces == Replaces::all_files || change_.removed.contains(file.identity())) return true;
    return !partitions_.empty() && partitions_.contains(partition_of(spec_id, file));
  }

  Result<void> apply_change(const Listed& before) {
    const auto all = pointers_to(before, [](const ListedManifest&) { return true; });
    CARBON_TRY(manifests_.each(all, [&](const ListedManifest& listed, const Manifest& manifest) {
      const bool changes = forgets() || std::ranges::any_of(manifest.files, [&](const ContentFile& file) {
                             return is_removed(*listed.spec_id, file) || change_.restated.contains(file.identity());
                           });
      if (!changes) return Result<void>();
      // A large one may hold few partitions, and so be worth keeping apart.
      return rewrite(listed, manifest).and_then([&] {
        return manifest.files.size() < few_entries ? Result<void>() : end_manifests();
      });
    }));
    CARBON_TRY(end_manifests());
    if (met_.size() == change_.removed.size() + change_.restated.size()) return {};
    return commit_failed("another commit has removed a file that this one changes");
  }

  Result<void> rewrite(const ListedManifest& listed, const Manifest& manifest) {
    replaced_.insert(listed.path);
    for (ContentFile& entry : entries_of(listed, manifest)) {
      std::int32_t spec_id = *listed.spec_id;
      const std::string identity = entry.identity();
      const bool goes = is_removed(spec_id, entry);
      if (change_.removed.contains(identity) || change_.restated.contains(identity)) met_.insert(identity);
      if (goes) {
        removed.add(entry);
        changed_partitions.emplace(spec_id, entry.part(ContentFile::Part::partition));
      } else if (const auto other = change_.restated.find(identity); other != change_.restated.end()) {
        entry.pack(other->second.file.unpack());
        spec_id = other->second.spec_id;
      }
      if (goes && forgets()) continue;
      CARBON_TRY(output_.add(spec_id, entry, goes ? EntryStatus::deleted : EntryStatus::existing));
    }
    return {};
  }

  Result<void> end_manifests() {
    return output_.take().transform([&](const Listed& ended) { written_.append_range(ended); });
  }

  const FileChange& change_;
  const Scan& scan_;
  Manifests& manifests_;
  ManifestSet& output_;
  std::set<std::pair<std::int32_t, std::vector<Value>>> partitions_;  ///< that are replaced
  Listed written_;
  std::set<std::string> replaced_;  ///< manifests
  std::set<std::string> met_;       ///< files of the change
};

std::string_view operation_of(const FileChange& change, const FileSums& added) {
  if (change.keeps_rows) return "replace";
  if (change.replaces != Replaces::nothing) return "overwrite";
  const bool removes = !change.removed.empty() || added.delete_files > 0;
  if (added.data_files == 0 && (removes || change.summary.empty())) return "delete";
  return removes ? "overwrite" : "append";
}

/// Gives the new manifests the snapshot's sequence number, and row ids to the rows that have none.
void assign_numbers(const TableMetadata& table, Snapshot& snapshot, Listed& manifests) {
  std::int64_t next_row_id = table.next_row_id;
  for (ListedManifest& listed : manifests) {
    listed.sequence_number = std::min(listed.sequence_number, snapshot.sequence_number);
    listed.min_sequence_number = std::min(listed.min_sequence_number, snapshot.sequence_number);
    if (table.format_version < 3 || listed.holds_deletes || listed.first_row_id) continue;
    listed.first_row_id = next_row_id;
    next_row_id += listed.counts->live_rows();
  }
  if (table.format_version < 3) return;
  snapshot.first_row_id = table.next_row_id;
  snapshot.added_rows = next_row_id - table.next_row_id;
}

TableCommit commit_of(const TableMetadata& table, const std::string& branch, Snapshot snapshot) {
  SnapshotRef ref = table.refs.contains(branch) ? table.refs.at(branch) : SnapshotRef();
  ref.snapshot_id = snapshot.id;
  TableCommit commit{.requirements = {assert_unmoved(table, branch), AssertCurrentSchemaId{table.current_schema_id},
                                      AssertDefaultSpecId{table.default_spec_id}},
                     .updates = {AddSnapshot{std::move(snapshot)}, SetSnapshotRef{branch, ref}}};
  if (!table.uuid.empty()) commit.requirements.emplace_back(AssertTableUuid{table.uuid});
  return commit;
}

std::int64_t random_snapshot_id() {
  const Uuid random = Uuid::random();
  return static_cast<std::int64_t>((random.high ^ random.low) >> 1U);
}

}  // namespace

SnapshotWriter::SnapshotWriter(FileChange change, PutFile put)
    : change_(std::move(change)), put_(std::move(put)), snapshot_id_(random_snapshot_id()) {}

Result<TableCommit> SnapshotWriter::commit_to(const TableMetadata& table, Manifests& manifests, std::int64_t now_ms) {
  CARBON_ASSIGN(const WriteSettings settings, WriteSettings::of(table));
  if (change_.branch != main_branch && !table.refs.contains(change_.branch))
    return commit_failed("another commit has removed the branch");
  const Snapshot* head = table.head_of(change_.branch);
  const Snapshot* parent = change_.replaces == Replaces::afresh ? nullptr : head;
  const Scan scan = scan_of(table, parent);
  if (!of_added_) {
    ManifestSet output(table, scan, settings, snapshot_id_, put_);
    for (const TableFile& each : change_.added) CARBON_TRY(output.add(each.spec_id, each.file, EntryStatus::added));
    CARBON_ASSIGN(of_added_, output.take());
  }
  files_of_attempt_.clear();
  const PutFile put = [&](const std::string& path, std::string bytes) {
    return put_(files_of_attempt_.emplace_back(path), std::move(bytes));
  };
  CARBON_ASSIGN(Listed before, live_manifests(parent, manifests));
  // A change that keeps the rows may be there to mend the summary.
  CARBON_ASSIGN(const FileSums totals, totals_of(parent, before, manifests, !change_.keeps_rows));
  ManifestSet output(table, scan, settings, snapshot_id_, put);
  Carrier carrier(change_, scan, manifests, output);
  CARBON_ASSIGN(Listed all, carrier.carry(std::move(before), settings));
  all.insert_range(all.begin(), *of_added_);

  FileSums added;
  for (const TableFile& each : change_.added) {
    added.add(each.file);
    carrier.changed_partitions.emplace(each.spec_id, each.file.part(ContentFile::Part::partition));
  }
  Properties summary = summary_of(totals, added, carrier.removed);
  summary["operation"] = operation_of(change_, added);
  summary["changed-partition-count"] = std::to_string(carrier.changed_partitions.size());
  summary["engine-name"] = "carbon";
  summary.insert_range(change_.summary);
  Snapshot snapshot{
      .id = snapshot_id_,
      .parent_id = parent != nullptr ? std::optional(parent->id) : std::nullopt,
      .sequence_number = table.format_version >= 2 ? table.last_sequence_number + 1 : 0,
      // The parent's writer may have had a faster clock, and time travel needs the log in order.
      .timestamp_ms = std::max(now_ms, head != nullptr ? head->timestamp_ms : 0),
      .manifest_list = fmt::format("{}/snap-{}-{}.avro", settings.metadata_folder, snapshot_id_, Uuid::random().text()),
      .summary = summary,
      .schema_id = table.current_schema_id};
  assign_numbers(table, snapshot, all);
  CARBON_TRY(put(snapshot.manifest_list, write_manifest_list(table.format_version, snapshot, all)));
  return commit_of(table, change_.branch, std::move(snapshot));
}

}  // namespace carbon::iceberg
