#pragma once

#include "pipelines/runs.h"
#include "sql/command.h"

namespace carbon::pipelines {

/// One view's part in a round.
struct Attempt {
  catalog::Path name;
  MaterializedView view;  ///< as the round found it; for a new one, its table is nil
  bool is_full = false;
  bool is_vouched_for =
      false;  ///< one who speaks for its principal has asked for this very view, and not by a schedule
  const Declaration* declared = nullptr;  ///< if it is being defined; the view has the new settings then
  Run run;
  std::vector<Read> reads;  ///< as they have been pinned
  Uuid version;             ///< that the view has once it is published
  ObjectId awaited;         ///< the view below that could not be refreshed

  const Definition& definition() const { return declared != nullptr ? declared->definition : view.definition; }
};

/// Brings a view, and first those below it, to one position of the ledger. Each is a statement of its own principal,
/// which runs in the slot of the one that has asked. It authorizes nothing.
class Round {
 public:
  explicit Round(const sql::Command& command);

  Result<Run> refresh(ObjectId table, bool is_full);
  /// Fills or replaces the view. `table` is nil for a new one.
  Result<Run> define(const catalog::Path& name, ObjectId table, const Declaration& declared, const Settings& settings);

  // For the refresh of one view.
  /// Waits until no other round works on the view or those below, and takes the position.
  Result<void> begin(ObjectId table, std::span<const Read> reads);
  /// Sets the attempt's reads to these as they are at the position, after refreshing the views among them.
  Result<void> pin(const sql::Command& command, Attempt& attempt, std::span<const Read> reads);
  const catalog::State& moment() const { return *moment_; }
  std::int64_t moment_ms() const { return moment_ms_; }

 private:
  /// Gives a state in which the view is at the position.
  Result<catalog::StatePtr> bring(const sql::Command& command, const MaterializedView& view);
  Attempt attempt_at(const MaterializedView& view, catalog::Path name) const;
  Result<void> run_as_principal(const sql::Command& outer, Attempt& attempt, bool is_asked_for);
  Result<void> record_failure(Attempt& attempt, Error error) const;
  Result<Run> answer(const Attempt& attempt, const Result<void>& outcome) const;

  const sql::Command& command_;
  catalog::Catalog& catalog_;
  const TenantId tenant_;
  std::optional<std::string> requested_by_;
  catalog::StatePtr moment_;
  std::int64_t moment_ms_ = 0;
  std::map<ObjectId, catalog::StatePtr> brought_;
  std::set<ObjectId> under_way_;
};

/// Whether a plain view that it reads has changed, so that it may read other tables now.
bool reads_changed_view(const catalog::State& state, const MaterializedView& view);

/// The views on which a round is at work.
Result<std::set<ObjectId>> read_claims(database::Database& database, TenantId tenant);

/// As the history of statements shows a refresh.
std::string refresh_text(const catalog::Path& name, const sql::Dialect& dialect);
/// What stands in for the result of a statement that nobody reads.
sql::Query no_answer();

}  // namespace carbon::pipelines
