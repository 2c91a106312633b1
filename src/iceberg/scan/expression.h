#pragma once

#include <cstdint>
#include <vector>

#include "iceberg/scan/value.h"
#include "iceberg/transform.h"

namespace carbon::iceberg {

/// Each stands beside its negation.
enum class Operation : std::uint8_t {
  always,
  never,
  both,
  either,
  is_null,
  not_null,
  is_nan,
  not_nan,
  lt,
  gt_eq,
  gt,
  lt_eq,
  in,  ///< also for `eq`
  not_in,
  starts_with,
  not_starts_with,
};

Operation negation(Operation operation);

/// A column or a partition field, or a transform of it.
struct Term {
  std::int32_t field_id = 0;
  Type type;  ///< before the transform
  Transform transform;

  bool operator==(const Term&) const = default;
};

/// A filter that is bound to field ids, and has no `not`.
struct Expression {
  Operation operation = Operation::always;
  std::vector<Expression> sides;  ///< of `both` and `either`
  Term term;
  std::vector<Value> values;  ///< ascending, and none is null

  /// `both` or `either`, with a constant side folded away.
  static Expression join(Operation operation, Expression left, Expression right);
  static Expression constant(bool holds) { return {holds ? Operation::always : Operation::never}; }
  /// Sorts the values.
  static Expression predicate(Operation operation, Term term, std::vector<Value> values);

  bool operator==(const Expression&) const = default;

  /// With `test(predicate)` for each predicate.
  bool evaluate(const auto& test) const {
    switch (operation) {
      case Operation::always: return true;
      case Operation::never: return false;
      case Operation::both: return sides[0].evaluate(test) && sides[1].evaluate(test);
      case Operation::either: return sides[0].evaluate(test) || sides[1].evaluate(test);
      default: return test(*this);
    }
  }
};

/// Whether a predicate holds for this value of its term's field. As in Iceberg, null is less than all else.
bool holds(const Expression& predicate, const Value& value);

}  // namespace carbon::iceberg
