#pragma once

#include "base/enum_names.h"
#include "base/message.h"
#include "tenancy/table_id.h"

/// What the refresh of a materialized view comes to, as its engine is given it.
namespace carbon::sql {

/// The most scans of tables that a query may have, and still be refreshed from their changes.
inline constexpr std::size_t max_incremental_scans = 32;

/// What an engine makes of a view's query.
struct Shape {
  /// What a column of a query with groups is. `rows` counts all of the group's.
  enum class Role : std::uint8_t { other, key, rows, count, sum, min, max };
  struct Column {
    std::string name;
    std::string type;  ///< as the engine spells it
    Role role = Role::other;

    bool operator==(const Column&) const = default;
  };

  std::vector<Column> columns;
  /// Each is empty, or a sentence about the query: why no refresh can work from the changes, and why its rows can
  /// change without a commit.
  std::string whole_because;
  std::string timed_because;
  bool reads_catalog = false;  ///< `information_schema`
  bool repeats = false;        ///< two runs on the same snapshots surely give the same rows. Only Spark says so
  bool has_groups = false;
  bool merges = false;                  ///< a group's new row follows from its old one and the changes
  std::vector<tenancy::TableId> scans;  ///< in the order of the engine's plan
};
inline constexpr EnumNames<Shape::Role, 7> role_names{{"other", "key", "rows", "count", "sum", "min", "max"}};
constexpr const auto& names_of(Shape::Role) { return role_names; }

struct Refresh {
  /// Commits with no compaction among them. Without a `from` it starts with the empty table.
  struct Span {
    std::optional<std::int64_t> from;
    std::int64_t to = 0;
  };
  struct Source {
    tenancy::TableId table;
    std::vector<std::string> name;
    std::optional<std::int64_t> snapshot;  ///< that is read, whatever the current one is
    std::optional<std::int64_t> before;    ///< that the last refresh read
    std::vector<Span> changes;             ///< between those two
  };
  struct Output {
    std::vector<std::string> table;
    std::string query;
    std::string write;  ///< what comes before the query in a statement that writes all its rows
  };

  /// The engine only answers with the Shape of the statement's text, in JSON.
  bool inspects = false;
  bool is_incremental = false;
  std::vector<Source> sources;
  /// The view, and then perhaps the rows that it sets aside. Only the embedded engine uses these and the gates.
  std::vector<Output> outputs;
  /// A query of one row of counts, which sees what has been written, and is the answer. Unless all are 0, nothing is
  /// committed.
  std::string gates;
  /// Of a full one with two outputs: the query of their CTE `kept_rows_name`, which must run only once.
  std::string kept_rows;
  std::string state;  ///< for the summary of its snapshot
};

inline constexpr std::string_view kept_rows_name = "_carbon_rows";
/// As Iceberg's draft for materialized views names it.
inline constexpr std::string_view refresh_state_key = "refresh-state";

}  // namespace carbon::sql
