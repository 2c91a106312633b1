#pragma once

#include "sql/command.h"

namespace carbon::sql {

/// A block whose statements come one at a time. To the door it is one statement on the embedded engine, which keeps its
/// slot between them, and whose text grows. If one of them fails, so does the whole. Safe to share between threads.
class OpenTransaction {
 public:
  static constexpr std::string_view first_text = "BEGIN;";

  /// It is rolled back once it has waited that long for its next statement.
  explicit OpenTransaction(std::chrono::seconds max_idle) : max_idle_(max_idle) {}

  /// Each is done after those before it. A step's stream gets an Ending of its own if the step succeeds.
  void add(Query step, StreamPtr stream);
  void commit() { add({.text = "COMMIT", .step = Step::commit}, nullptr); }
  void roll_back() { add({.text = "ROLLBACK", .step = Step::rollback}, nullptr); }

  /// As Commands.
  Result<std::optional<Query>> carry_out(const Command& command);

 private:
  struct Waiting {
    Query query;
    StreamPtr stream;
  };

  Result<Waiting> next(const Guard& still_wanted);
  Result<void> store_text(const catalog::Context& context);
  Result<Query> run_steps(const Command& command);

  const std::chrono::seconds max_idle_;
  // For carry_out() alone:
  bool is_between_steps_ = false;
  std::size_t stored_bytes_ = 0;
  std::string unstored_text_;

  std::mutex mutex_;
  std::condition_variable added_;
  std::deque<Waiting> waiting_;
};

/// For what outlasts one statement. Fails with forbidden if the caller has lost a privilege on one of the tables, or is
/// restricted there in a new way, or if a policy's mapping table has changed.
Result<void> check_rights_stand(const catalog::View& then, const catalog::View& now,
                                std::span<const catalog::LoadedTable> tables);

}  // namespace carbon::sql
