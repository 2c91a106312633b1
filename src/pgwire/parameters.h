#pragma once

#include "sql/dialect.h"
#include "sql/pg_types.h"
#include "sql/protocol.h"

namespace carbon::pgwire {

/// As in `\x00ff`, with two bytes at least.
bool is_hex_text(std::string_view text);
/// For such a text where nothing tells whether it is bytes.
Failure unplaced_hex();
/// As in `-1.25` and `1e-3`.
bool is_fraction(std::string_view text);

/// What a client has bound to a `$1`.
struct Value {
  std::int32_t type = 0;            ///< 0 if its place is to decide
  std::optional<std::string> text;  ///< as PostgreSQL would write it

  /// Whether it has no type, and is written as only one type's values are, which an engine would misread.
  bool needs_type() const;
};

/// The type that Carbon takes a declared one for: itself, or 0 for `unknown`. Fails for one that it does not have.
Result<std::int32_t> known_type(std::int32_t declared);

Result<Value> read_value(std::int32_t type, const std::optional<std::string>& sent, bool is_binary);

/// A value as the SQL door takes it, and the expression that gives it its type.
struct Argument {
  sql::Parameter parameter;
  std::string expression;
};
Result<Argument> argument_for(const std::string& name, const Value& value, const sql::Dialect& dialect);

}  // namespace carbon::pgwire
