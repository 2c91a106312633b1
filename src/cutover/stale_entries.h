#pragma once

#include "cutover/session.h"

namespace carbon::cutover {

/// The upstream's entry for a table that has been cut over. It is remembered after its removal, for a rollback.
struct StaleEntry {
  /// As `dropped_by_ms`: the entry has been removed, and no commit that it had is unaccounted for.
  static constexpr std::int64_t gone = -1;

  ObjectId table;
  Kind kind = Kind::table;
  TableName source;
  std::string uuid;
  std::string file;
  std::int64_t dropped_by_ms = 0;  ///< once Carbon has begun to drop it, the time after which that cannot land

  bool is_gone() const { return dropped_by_ms == gone; }
  bool operator==(const StaleEntry&) const = default;
};

void store(catalog::Draft& draft, const StaleEntry& stale);
/// Restores the link to the upstream's entry after a detach, where the upstream still has Carbon's `table` as `source`.
/// Gives the table's stale entry, which stays if it has one.
Result<StaleEntry> recall(catalog::Draft& draft, const Table& table, const TableName& source);
void erase_stale_entry(catalog::Draft& draft, ObjectId table);
/// Sets its `dropped_by_ms`, in one change with `also`. Fails with commit_failed if another request has changed it.
Result<void> note_drop(const Session& session, StaleEntry& stale, std::int64_t dropped_by_ms, const Edit& also = {});

Result<std::optional<StaleEntry>> stale_entry_of(const Session& session, ObjectId table);
Result<std::vector<StaleEntry>> stale_entries_at(const Session& session, const TableName& source);
Result<std::vector<StaleEntry>> all_stale_entries(const Session& session);
Result<std::vector<StaleEntry>> all_stale_entries(catalog::Draft& draft);

/// What the upstream has under a stale entry's name.
struct Found {
  enum class State : std::uint8_t { absent, same, moved, another, broken };

  State state = State::absent;
  std::optional<Entry> entry;
  std::string fault;  ///< why it cannot load a broken one

  /// Whether the stale entry's entry is there, or may be.
  bool stands() const { return state != State::absent && state != State::another; }
};
Result<Found> find(const Session& session, const StaleEntry& stale);
/// Whether the entry is the stale entry's table, at any version.
bool is_of(const StaleEntry& stale, const Entry& entry);

}  // namespace carbon::cutover
