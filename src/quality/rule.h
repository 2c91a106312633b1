#pragma once

#include "iceberg/scan/value.h"
#include "tables/columns.h"
#include "tables/labels.h"

namespace carbon::quality {

enum class CheckKind : std::uint8_t { not_null, unique, range, accepted_values, references, row_count, freshness, sql };
inline constexpr EnumNames<CheckKind, 8> check_kinds{
    {"not_null", "unique", "range", "accepted_values", "references", "row_count", "freshness", "sql"}};
constexpr const auto& names_of(CheckKind) { return check_kinds; }

/// Only a materialized view's checks can do more than warn, since only there Carbon sees rows before they are
/// published.
enum class OnFailure : std::uint8_t { warn, block, set_aside };
inline constexpr EnumNames<OnFailure, 3> on_failure_names{{"warn", "block", "set_aside"}};
constexpr const auto& names_of(OnFailure) { return on_failure_names; }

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

struct NewCheck {
  using Scalar = json::Raw<std::string, double, bool>;

  struct Reference {
    catalog::Path space;
    std::string table;
    std::optional<std::vector<std::string>> columns;

    static json::About about() { return {.defaults = "namespace"}; }
  };

  CheckKind kind = CheckKind::not_null;
  std::optional<std::string> name;
  catalog::TierChoice tier = catalog::TierChoice::bronze;
  std::optional<std::vector<std::string>> columns;
  std::optional<Scalar> min;
  std::optional<Scalar> max;
  std::optional<std::vector<Scalar>> values;
  std::optional<Reference> references;
  std::optional<std::int64_t> max_age_seconds;
  std::optional<std::string> predicate;
  OnFailure on_failure = OnFailure::warn;

  static json::About about() {
    return {.defaults = "tier on_failure",
            .ranges = {{"max_age_seconds", 1, 36'500LL * 24 * 3600}},
            .notes = {{"on_failure", "On a materialized view it can block a refresh, or set failing rows aside"}}};
  }
};

/// The caller must be able to read the table that it references.
Result<Rule> parse_rule(const catalog::View& view, const catalog::Columns& columns, const NewCheck& request);

std::string rule_text(const Rule& rule);
/// Throws if the text is damaged.
Rule rule_in(std::string_view text);

/// One of a rule's values. Fails with bad_request if the type has no such value.
Result<iceberg::Value> value_for(const iceberg::Type& type, const std::string& text);

}  // namespace carbon::quality
