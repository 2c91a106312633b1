#pragma once

#include "quality/rule.h"

/// Checks and their verdicts, as the database has them.
namespace carbon::quality {

enum class Outcome : std::uint8_t { passed, failed, could_not_run };
inline constexpr EnumNames<Outcome, 3> outcome_names{{"passed", "failed", "could_not_run"}};
constexpr const auto& names_of(Outcome) { return outcome_names; }

struct Verdict {
  Outcome outcome = Outcome::could_not_run;
  std::optional<std::int64_t> count;  ///< of rows that break the rule; or of all rows, or of seconds since a write
  std::optional<std::string> settled_by;
  std::string message;
  std::optional<std::string> cause;      ///< why it could not run, which may quote data
  std::optional<std::int64_t> until_ms;  ///< when time alone ends it

  std::string check;
  std::optional<std::int64_t> snapshot_id;
  std::string basis;
  std::int64_t seq = 0;
  std::int64_t time_ms = 0;
};

/// All of a table that a verdict depends on.
std::string basis_of(const catalog::Table& table);

struct Check {
  ObjectId table;
  std::string name;
  Rule rule;
  std::optional<catalog::Tier> tier;  ///< the lowest that requires it
  std::string owner;
  SubjectId owner_id;
  std::string claims;
  std::int64_t seq = 0;
  OnFailure on_failure = OnFailure::warn;
  std::optional<Verdict> latest;

  std::string basis(const catalog::State& state) const;
  /// The latest verdict if it is about the tables as they are now; else null.
  const Verdict* current(const catalog::State& state, std::int64_t now_ms) const;
};

/// Without its count and its words, if a policy restricts the caller on a table that the check may have read.
Verdict shown_to(const catalog::View& view, ObjectId table, const Check* check, Verdict verdict);

/// In the order in which they were made.
Result<std::vector<Check>> read_checks(database::Database& database, TenantId tenant, ObjectId table);
/// Newest first.
Result<std::vector<Verdict>> read_verdicts(database::Database& database, TenantId tenant, ObjectId table,
                                           std::int64_t before_seq, std::size_t limit);

/// Makes it the check's latest and records it, unless the check has been removed.
Result<void> store_verdict(catalog::Draft& draft, const Check& check, const Verdict& verdict);

/// For an erasure: deletes the engines' words from the table's verdicts, since they can quote a row.
database::Statement forget_causes(TenantId tenant, ObjectId table);

}  // namespace carbon::quality
