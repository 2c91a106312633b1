#pragma once

#include "quality/rule.h"
#include "sql/reader.h"

namespace carbon::pipelines {

/// A check that a view's definition has: of a predicate, or else that the columns are a key.
struct Constraint {
  std::string name;
  std::string predicate;
  std::vector<std::string> columns;
  quality::OnFailure on_failure = quality::OnFailure::block;

  quality::NewCheck request() const;
  bool operator==(const Constraint&) const = default;
};

/// All that decides a view's rows and its table. A change to it rebuilds the view.
struct Definition {
  std::string query;
  catalog::Path space;  ///< of tables that the query names without one
  std::string time_zone = "UTC";
  std::string engine;
  std::vector<std::string> columns;  ///< if empty, the query's own
  std::vector<Constraint> constraints;
  std::string layout;  ///< clauses, as CREATE TABLE takes them

  bool operator==(const Definition&) const = default;
};

/// `incremental` refuses a query that would need full refreshes.
enum class Mode : std::uint8_t { automatic, incremental, full };
inline constexpr EnumNames<Mode, 3> mode_names{{"auto", "incremental", "full"}};
constexpr const auto& names_of(Mode) { return mode_names; }

/// The clauses that CREATE and ALTER share. What is not there is empty.
struct Clauses {
  std::optional<std::int64_t> lag_seconds;  ///< 0 for none
  std::optional<Mode> mode;
  std::optional<std::string> principal;

  /// Gives whether one came next.
  Result<bool> read_one(sql::Reader& reader);
};

/// How a CREATE meets a name that is taken.
enum class IfTaken : std::uint8_t { fail, replace, pass };

struct Declaration {
  catalog::TypedName name;
  IfTaken if_taken = IfTaken::fail;
  Definition definition;  ///< without its space, its time zone and its engine
  Clauses clauses;
  std::string indent;  ///< white space that puts the query at the line and column where it was typed
};

/// What follows `CREATE [OR REPLACE] MATERIALIZED VIEW` in `text`.
Result<Declaration> parse_view(sql::Reader& reader, std::string_view text, IfTaken if_taken);

/// Takes IF NOT EXISTS, if it comes next.
Result<IfTaken> read_if_taken(sql::Reader& reader, IfTaken so_far);
/// After RUN AS.
Result<std::string> read_principal(sql::Reader& reader);
/// Such as `'5 minutes'`, of a second to a year.
Result<std::int64_t> read_duration(sql::Reader& reader);
std::string duration_text(std::int64_t seconds);
/// With a space for each character but a line's end.
std::string blanked(std::string_view text);

}  // namespace carbon::pipelines
