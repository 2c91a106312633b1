#include "ontology/claims.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace carbon::ontology {
namespace {

constexpr std::string_view complaint_mark = "[ONTOLOGY] ";
constexpr std::string_view mend_it = "A person must mend the data or the ontology";

/// Fails where `is_wrong` holds, and is `otherwise` elsewhere. The mark is joined on as the statement runs, so that an
/// error which quotes the statement does not pass for the complaint.
std::string failing_where(Draft& draft, std::string_view is_wrong, const std::string& complaint, bool otherwise) {
  if (!std::ranges::contains(draft.complaints, complaint)) draft.complaints.push_back(complaint);
  const std::string message = fmt::format("concat('{}', '{}')", complaint_mark, complaint);
  return fmt::format("CASE WHEN {} THEN {} ELSE {} END", is_wrong, draft.sql.dialect().fail_with(message), otherwise);
}

/// A claim's columns as one side has them.
struct ClaimSql {
  static Result<ClaimSql> of(const Draft& draft, const Side& side, const Claim& claim) {
    ClaimSql sql;
    CARBON_ASSIGN(sql.columns, draft.paths_sql(side, claim.columns));
    CARBON_ASSIGN(sql.dependents, draft.paths_sql(side, claim.dependents));
    return sql;
  }

  std::string has_no_null() const {
    std::vector<std::string> all = columns;
    all.insert(all.end(), dependents.begin(), dependents.end());
    return join(all, " IS NOT NULL AND ") + " IS NOT NULL";
  }

  /// Of the rows that agree in the columns, as a group or as the window `over`.
  std::string is_broken(std::string_view over) const {
    if (dependents.empty()) return fmt::format("count(*){} > 1", over);
    std::vector<std::string> differences;
    differences.reserve(dependents.size());
    for (const std::string& each : dependents)
      differences.push_back(fmt::format("min({0}){1} <> max({0}){1}", each, over));
    return concat("(", join(differences, " OR "), ")");
  }

  std::vector<std::string> columns;
  std::vector<std::string> dependents;
};

std::string name_of(const Claim& claim) {
  std::string name;
  for (const auto* columns : {&claim.columns, &claim.dependents}) {
    for (const Column& column : *columns) name += fmt::format("{},", column.field_id);
    name += ';';
  }
  return name;
}

Result<void> add_check(Draft& draft, const Side& side, const Claim& claim, const Selection& rows, bool is_whole) {
  const std::string name = draft.is_foreign(*side.table) ? "" : name_of(claim);
  const auto covers_it = [&](const Check& other) {
    return other.is_whole && other.table == side.table->id && other.claim == name;
  };
  if (!name.empty() && std::ranges::any_of(draft.checks, covers_it)) return {};
  CARBON_ASSIGN(const ClaimSql sql, ClaimSql::of(draft, side, claim));
  std::string clauses =
      fmt::format("FROM {} WHERE {} AND {} GROUP BY {} HAVING {}", rows.from, rows.condition, sql.has_no_null(),
                  join(sql.columns, ", "), failing_where(draft, sql.is_broken(""), claim.complaint, false));
  draft.checks.push_back({std::move(clauses), side.table->id, name, is_whole});
  return {};
}

/// What `typeof` calls the types of foreign columns whose values are all of this type, in small letters.
std::string engine_names_of(const iceberg::Type& type, const sql::Dialect& dialect) {
  using enum iceberg::TypeKind;
  switch (type.kind) {
    case int32: return "'smallint', 'int', 'integer'";
    case int64: return "'smallint', 'int', 'integer', 'bigint'";
    case decimal: return fmt::format("'decimal({},{})'", type.precision, type.scale);
    case timestamp: return concat("'", dialect.typeof_timestamp(), "'");
    case timestamptz: return concat("'", dialect.typeof_timestamptz(), "'");
    case string: return "'string', 'varchar'";
    case binary: return "'binary', 'blob'";
    default: return concat("'", iceberg::name_of(type), "'");
  }
}

}  // namespace

std::optional<Claim> key_claim(const Lens& lens, const ObjectType& type) {
  if (lens.masks_key_of(type)) return std::nullopt;
  return Claim{.columns = type.key_columns(),
               .complaint = fmt::format("The key of {} is not unique: several objects have the same {}. {}", type.name,
                                        join(type.key, " and "), mend_it)};
}

std::optional<Claim> cardinality_claim(const Hop& hop) {
  const Link& link = *hop.link;
  const bool ends_at_key = !link.through && (!hop.is_reverse || link.cardinality != Cardinality::one_to_one);
  if (!hop.is_to_one() || ends_at_key) return std::nullopt;
  return Claim{
      link.through ? hop.through_near : hop.far, hop.through_far,
      fmt::format("The link {}.{} is {}, but the data links one {} to more than one {}. {}", link.from, link.name,
                  cardinality_names[link.cardinality], hop.is_reverse ? link.to : link.from, hop.to->name, mend_it)};
}

Result<void> check_claim(Draft& draft, const Side& side, const Claim& claim) {
  return add_check(draft, side, claim, {draft.table_sql(side), "true"}, true);
}

Result<void> check_claim_among(Draft& draft, const Side& side, const Claim& claim, const Selection& rows) {
  return add_check(draft, side, claim, rows, false);
}

Result<std::string> checked_table(Draft& draft, const Side& side, std::span<const Claim> claims,
                                  std::string_view condition) {
  if (claims.empty() || !draft.is_foreign(*side.table)) {
    for (const Claim& claim : claims) CARBON_TRY(check_claim(draft, side, claim));
    return draft.table_sql(side);
  }
  std::string verdicts;
  std::vector<std::string> tests;
  for (const Claim& claim : claims) {
    CARBON_ASSIGN(const ClaimSql sql, ClaimSql::of(draft, side, claim));
    // The rows with a null have windows of their own. All rows of a window tie in its order, without which DuckDB would
    // make a join of two scans of it.
    const std::string over = fmt::format(" OVER (PARTITION BY {}{} ORDER BY {})", join(sql.columns, ", "),
                                         sql.dependents.empty() ? "" : ", " + sql.has_no_null(), sql.columns.front());
    const std::string verdict = draft.sql.quoted(fmt::format("carbon: breaks claim {}", tests.size()));
    verdicts += fmt::format(", {} AND {} AS {}", sql.has_no_null(), sql.is_broken(over), verdict);
    tests.push_back(failing_where(draft, verdict, claim.complaint, true));
  }
  return fmt::format("(SELECT * FROM (SELECT *{0} FROM {1} WHERE {2}) AS {3} WHERE {4}) AS {3}", verdicts,
                     draft.table_sql(side), condition, side.alias, join(tests, " AND "));
}

void check_foreign_types(Draft& draft) {
  for (const auto& [name, columns] : draft.foreign_columns) {
    const ObjectId table = std::ranges::find(draft.readings, name, &Reading::name)->table;
    // An aggregate of no rows gives one row with the columns' types, and the origin is asked for none.
    std::vector<std::string> samples;
    std::vector<std::string> changes;
    for (const auto& [column, type] : columns) {
      changes.push_back(
          fmt::format("lower(typeof(s{})) NOT IN ({})", samples.size(), engine_names_of(type, draft.sql.dialect())));
      samples.push_back(concat("max(", draft.sql.quoted(column), ")"));
    }
    const std::string complaint = concat(
        "Some data of ", name, " has changed its type since the ontology was applied. A person must apply it again");
    draft.checks.push_back(
        {.clauses = fmt::format("FROM (SELECT {} FROM {} WHERE false) AS samples WHERE {}", numbered(samples, "s"),
                                draft.table_sql(table), failing_where(draft, join(changes, " OR "), complaint, false)),
         .table = table});
  }
}

std::optional<std::string> complaint_in(std::string_view engine_message, std::span<const std::string> complaints) {
  const auto found = std::ranges::find_if(
      complaints, [&](const std::string& each) { return engine_message.contains(concat(complaint_mark, each)); });
  return found != complaints.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace carbon::ontology
