#include "engine/lake/pending_table.h"

#include <algorithm>

#include "base/clock.h"
#include "iceberg/commit_request.h"

namespace carbon::engine::lake {
namespace {

using WriterPtr = std::unique_ptr<iceberg::SnapshotWriter>;

bool is_about_a_ref(const iceberg::TableRequirement& each) {
  return std::holds_alternative<iceberg::AssertRefSnapshotId>(each);
}

/// A later step's own requirements are about what the steps before it have made.
std::vector<iceberg::TableRequirement> requirements_on(const iceberg::TableMetadata& base,
                                                       std::span<const iceberg::TableRequirement> of_steps) {
  using namespace iceberg;
  std::vector<TableRequirement> all{
      AssertCurrentSchemaId{base.current_schema_id}, AssertLastAssignedFieldId{base.last_column_id},
      AssertLastAssignedPartitionId{base.last_partition_id}, AssertDefaultSpecId{base.default_spec_id}};
  if (!base.uuid.empty()) all.emplace_back(AssertTableUuid{base.uuid});
  std::set<std::string> refs;
  for (const TableRequirement& each : of_steps) {
    const auto* ref = std::get_if<AssertRefSnapshotId>(&each);
    if (ref != nullptr && refs.insert(ref->ref).second) all.emplace_back(assert_unmoved(base, ref->ref));
  }
  return all;
}

}  // namespace

Result<void> PendingTable::put(const std::string& path, std::string bytes) {
  puts_.push_back(std::async(std::launch::async,
                             [files = base_.files, path, all = std::move(bytes)] { return files->put(path, all); }));
  return wait_until_left(8);
}

Result<void> PendingTable::wait_until_left(std::size_t puts) {
  for (; puts_.size() > puts; puts_.pop_front()) CARBON_TRY(puts_.front().get());
  return {};
}

Result<void> PendingTable::catch_up() {
  if (applied_ == commit_.updates.size()) return {};
  CARBON_ASSIGN(auto next, applied_to(*head_, std::span(commit_.updates).subspan(applied_)));
  head_ = std::move(next);
  applied_ = commit_.updates.size();
  return wait_until_left(0);
}

Result<Table> PendingTable::current() {
  CARBON_TRY(catch_up());
  Table table = base_;
  table.metadata = head_;
  table.ref = iceberg::main_branch;
  return table;
}

Result<void> PendingTable::take(const Step& step) {
  CARBON_TRY(catch_up());
  iceberg::TableCommit commit;
  if (const auto* writer = std::get_if<WriterPtr>(&step)) {
    iceberg::Manifests manifests = base_.files->manifests();
    CARBON_ASSIGN(commit, (*writer)->commit_to(*head_, manifests, system_clock().now_ms()));
  } else {
    commit = std::get<iceberg::TableCommit>(step);
    CARBON_TRY(check_requirements(head_.get(), commit.requirements));
  }
  commit_.requirements.append_range(commit.requirements);
  commit_.updates.append_range(std::views::as_rvalue(commit.updates));
  return {};
}

Result<void> PendingTable::add(iceberg::TableCommit commit) { return take(steps_.emplace_back(std::move(commit))); }

Result<void> PendingTable::add(iceberg::FileChange change) {
  return take(steps_.emplace_back(
      std::make_unique<iceberg::SnapshotWriter>(std::move(change), std::bind_front(&PendingTable::put, this))));
}

Result<iceberg::TableCommit> PendingTable::commit() {
  CARBON_TRY(wait_until_left(0));
  if (base_.is_staged) return iceberg::commit_of_staged(*base_.metadata, commit_.updates);
  if (steps_.size() == 1) return commit_;
  return iceberg::TableCommit{requirements_on(*base_.metadata, commit_.requirements), commit_.updates};
}

bool PendingTable::has_landed_in(const iceberg::TableMetadata& table) const {
  return std::ranges::any_of(steps_, [&](const Step& step) {
    const auto* writer = std::get_if<WriterPtr>(&step);
    return writer != nullptr && table.find_snapshot((*writer)->snapshot_id()) != nullptr;
  });
}

bool PendingTable::can_move() const {
  bool has_new_rows = false;
  for (const Step& step : steps_) {
    const auto* writer = std::get_if<WriterPtr>(&step);
    if (writer == nullptr) {
      if (std::ranges::any_of(std::get<iceberg::TableCommit>(step).requirements, is_about_a_ref)) return false;
      continue;
    }
    // A row that is written again keeps its id, and a new row's id depends on the version that it is added to.
    const iceberg::FileChange& change = (*writer)->change();
    const auto is_delete = [](const iceberg::TableFile& each) { return each.file.content != iceberg::Content::data; };
    const bool rewrites = !change.removed.empty() || std::ranges::any_of(change.added, is_delete);
    if (head_->format_version >= 3 && has_new_rows && rewrites) return false;
    has_new_rows = true;
  }
  return true;
}

Result<void> PendingTable::move_to(const std::shared_ptr<const iceberg::TableMetadata>& newer,
                                   std::span<const Reading> readings) {
  const iceberg::TableMetadata& older = *base_.metadata;
  if (newer->format_version != older.format_version || newer->current_schema_id != older.current_schema_id)
    return commit_failed("another commit has changed its columns or its format");
  if (!can_move()) return commit_failed("another commit has come between");
  for (const Step& step : steps_) {
    if (const auto* writer = std::get_if<WriterPtr>(&step)) base_.files->discard((*writer)->files_of_attempt());
  }
  iceberg::Manifests manifests = base_.files->manifests();
  for (const auto& [ref, rows] : readings)
    CARBON_TRY(check_no_conflict(*newer, older.head_of(ref), newer->head_of(ref), rows, manifests));
  head_ = base_.metadata = newer;
  commit_ = {};
  applied_ = 0;
  for (const Step& step : steps_) CARBON_TRY(take(step));
  return {};
}

Result<std::shared_ptr<const iceberg::TableMetadata>> applied_to(const iceberg::TableMetadata& table,
                                                                 std::span<const iceberg::TableUpdate> updates) {
  CARBON_ASSIGN(auto next, apply_updates(table, "uncommitted", updates, system_clock().now_ms()));
  return std::make_shared<const iceberg::TableMetadata>(next ? *std::move(next) : table);
}

}  // namespace carbon::engine::lake
