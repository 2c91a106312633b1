#pragma once

#include <unordered_map>

#include "connections/substitute.h"
#include "syncs/pgoutput.h"
#include "syncs/sync.h"

namespace carbon::syncs {

/// What some transactions have done to one table in the end. Each row of the copy has one change at most, under the key
/// that it has there, however often its key has changed since. Values are the stream's texts.
class NetChanges {
 public:
  using Row = connections::Substitute::Row;

  struct Change {
    std::optional<Row> old_key;  ///< of the copy's row, if it has one; without a key, all of that row
    std::optional<Row> row;      ///< nothing if it is deleted. It lacks the columns that were added after it
    std::vector<bool> kept;      ///< large values that the stream leaves out, since the copy's row has them
    std::int64_t copies = 1;     ///< of equal rows, in a table without a key
  };

  explicit NetChanges(std::vector<std::string> key) : key_(std::move(key)) {}

  /// Both fail with cannot_follow, in words that follow the table's name.
  Result<void> describe(const pgoutput::Relation& relation);
  Result<void> add(const pgoutput::RowChange& change);
  void truncate();

  /// As the stream last described them.
  const std::vector<std::string>& columns() const { return columns_; }
  /// About how much memory the changes take.
  std::size_t bytes() const { return bytes_; }

  struct Taken {
    bool is_truncated = false;  ///< before the changes
    std::vector<Change> changes;
  };
  /// Leaves none.
  Taken take();

 private:
  Row row_of(const pgoutput::Tuple& cells);
  Row key_of(const pgoutput::Tuple& cells) const;
  void add_by_key(const std::optional<pgoutput::Tuple>& before, const std::optional<pgoutput::Tuple>& after,
                  bool is_insert);
  void add_copies(const pgoutput::Tuple& cells, std::int64_t copies);

  std::vector<std::string> key_;
  std::vector<std::string> columns_;
  std::vector<std::size_t> key_places_;
  bool has_full_identity_ = false;
  Taken net_;
  std::unordered_map<std::string, std::size_t> places_;  ///< of the changes, by the key that their rows have now
  std::size_t bytes_ = 0;
};

}  // namespace carbon::syncs
