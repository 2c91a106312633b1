#pragma once

#include <deque>
#include <future>

#include "engine/lake/catalog_client.h"
#include "iceberg/write/conflicts.h"
#include "iceberg/write/snapshot_writer.h"

namespace carbon::engine::lake {

/// What a statement has read of a branch.
struct Reading {
  std::string ref;
  iceberg::ReadSet rows;
};

/// The changes to one table that are yet to be committed, each on top of those before it.
class PendingTable {
 public:
  explicit PendingTable(Table table) : base_(std::move(table)), head_(base_.metadata) {}
  PendingTable(const PendingTable&) = delete;

  const Table& base() const { return base_; }
  /// As the changes so far leave it. All its files are stored.
  Result<Table> current();

  Result<void> add(iceberg::TableCommit commit);
  Result<void> add(iceberg::FileChange change);

  /// Once this returns, all its files are stored.
  Result<iceberg::TableCommit> commit();
  /// Whether that version of the table has the commit in it.
  bool has_landed_in(const iceberg::TableMetadata& table) const;
  /// Makes the same changes to a newer version. Fails with commit_failed unless the statements, which have read all
  /// that, would have done the same to it.
  Result<void> move_to(const std::shared_ptr<const iceberg::TableMetadata>& newer, std::span<const Reading> readings);

 private:
  using Step = std::variant<iceberg::TableCommit, std::unique_ptr<iceberg::SnapshotWriter>>;

  Result<void> take(const Step& step);
  Result<void> catch_up();
  bool can_move() const;
  /// Stores a few files at a time.
  Result<void> put(const std::string& path, std::string bytes);
  Result<void> wait_until_left(std::size_t puts);

  Table base_;
  std::vector<Step> steps_;
  iceberg::TableCommit commit_;
  std::shared_ptr<const iceberg::TableMetadata> head_;
  std::size_t applied_ = 0;  ///< of the commit's updates, to make `head_`
  std::deque<std::future<Result<void>>> puts_;
};

/// What the catalog would make of these updates.
Result<std::shared_ptr<const iceberg::TableMetadata>> applied_to(const iceberg::TableMetadata& table,
                                                                 std::span<const iceberg::TableUpdate> updates);

}  // namespace carbon::engine::lake
