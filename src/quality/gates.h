#pragma once

#include "quality/rule.h"
#include "sql/dialect.h"

namespace carbon::quality {

/// A check as a materialized view applies it, to rows that are not published yet. Its SQL goes by the columns' names,
/// and has no parameters.
struct Gate {
  /// Fails with unprocessable if it needs a column that has been dropped.
  static Result<Gate> of(std::string name, OnFailure on_failure, const Rule& rule, const catalog::Columns& columns,
                         const sql::Dialect& dialect);

  /// A query whose one value is 0 if the rows of `relation` pass.
  std::string failures_in(std::string_view relation) const;

  std::string name;
  OnFailure on_failure = OnFailure::block;
  std::string breach;  ///< of a rule about single rows: true for one that breaks it, and never null
  std::string before;  ///< and after the relation, in failures_in()
  std::string after;
};

/// Fails with bad_request if a check of that kind cannot have that effect.
Result<void> check_effect(CheckKind kind, OnFailure on_failure);

}  // namespace carbon::quality
