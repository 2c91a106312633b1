#pragma once

#include "iceberg/scan/value.h"
#include "tables/columns.h"

namespace carbon::quality {

enum class CheckKind : std::uint8_t { not_null, unique, range, accepted_values, references, row_count, freshness, sql };
inline constexpr EnumNames<CheckKind, 8> check_kinds{
    {"not_null", "unique", "range", "accepted_values", "references", "row_count", "freshness", "sql"}};

/// In any letter case, and with dashes too. Fails with bad_request.
Result<CheckKind> parse_check_kind(std::string_view text);

/// What a check asks of a table. Members that do not belong to its kind are empty.
struct Rule {
  CheckKind kind = CheckKind::not_null;
  std::vector<std::int32_t> fields;
  /// As they were typed, so that they are read again for a column's wider type.
  std::optional<std::string> min;
  std::optional<std::string> max;
  std::vector<std::string> values;
  std::optional<ObjectId> parent;
  std::vector<std::int32_t> parent_fields;
  std::optional<std::int64_t> max_age_seconds;
  std::string predicate;
  std::vector<std::string> names;  ///< that `fields` have in the predicate
};

/// From the API's request. The caller must be able to read the table that it references.
Result<Rule> parse_rule(const catalog::View& view, const catalog::Columns& columns, const json::Fields& request);

std::string rule_text(const Rule& rule);
/// Throws if the text is damaged.
Rule rule_in(std::string_view text);

/// One of a rule's values. Fails with bad_request if the type has no such value.
Result<iceberg::Value> value_for(const iceberg::Type& type, const std::string& text);

}  // namespace carbon::quality
