#pragma once

#include "cutover/session.h"

namespace carbon::cutover {

/// Makes a table's commits wait, on every replica, for as long as it lives. If its process dies, it lapses by itself.
/// Nothing rests on its lasting: confirm() fails if anything has happened to the row that it does not know of.
class Hold {
 public:
  explicit Hold(const Session& session) : session_(session) {}
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold();

  /// Fails with commit_failed if its custody is no longer that of `table`.
  Result<void> begin(const Table& table);
  /// For a fronted table: waits a little for the commits that are on their way, and follows the upstream.
  Result<void> drain();
  const TablePtr& table() const { return table_; }

  /// In a change: fails with commit_failed unless the version and the custody are still those of table().
  Result<void> confirm(const Change& change) const;
  /// In a change: gives the table another custody.
  static TablePtr hand(Change& change, ObjectId table, catalog::Custody custody);
  /// After a change that has handed it on, still held.
  void renew(TablePtr table) { table_ = std::move(table); }

 private:
  const Session& session_;
  TablePtr table_;
};

/// Waits while the table of that name is held. Gives it, or null.
Result<TablePtr> await_release(const Session& session, const TableName& name);

}  // namespace carbon::cutover
