#pragma once

#include "pipelines/method.h"
#include "quality/gates.h"
#include "sql/command.h"

/// A view's query with its checks, and what an engine makes of it. All of it runs as the statement's caller.
namespace carbon::pipelines {

/// The rejects have it after the view's own columns.
inline constexpr std::string_view reasons_column = "failed_checks";

struct Queries {
  static Queries of(const Definition& definition, std::vector<quality::Gate> gates, const sql::Dialect& dialect);

  std::string rows;
  // These two are empty if no check sets any aside.
  std::string rejects;
  std::string unsorted;  ///< the rows and the rejects together
  std::vector<quality::Gate> blocking;
};

/// Those of the table's checks that a refresh applies, but for the ones of `except`.
Result<std::vector<quality::Gate>> gates_of(const catalog::Context& context, const catalog::Table& table,
                                            const sql::Dialect& dialect, std::span<const Constraint> except = {});

/// A statement in the definition's namespace and time zone.
sql::Query step_of(const sql::Command& command, const Definition& definition, std::string text, sql::Refresh refresh);

Result<sql::Shape> inspect(const sql::Command& command, const Definition& definition, std::string query);

/// All that the statement's engine has loaded so far, by name and kind alone.
Result<std::vector<Read>> loaded_reads(const sql::Command& command);

struct Examined {
  Queries queries;
  sql::Shape shape;
};
/// Finds each mistake that it can without reading a row. `gates` are the table's other checks.
Result<Examined> examine(const sql::Command& command, const Declaration& declared, std::vector<quality::Gate> gates);

/// Fails if the mode is `incremental`, and the view would need full refreshes; or if the engine cannot set its rows
/// aside.
Result<void> check_mode(Mode mode, const sql::Shape& shape, bool sets_aside, const sql::Engine& engine);

}  // namespace carbon::pipelines
