#pragma once

#include "pipelines/materialized.h"

/// The history of a view's refreshes.
namespace carbon::pipelines {

enum class Method : std::uint8_t { none, append, merge, full };
inline constexpr EnumNames<Method, 4> method_names{{"none", "append", "merge", "full"}};
constexpr const auto& names_of(Method) { return method_names; }

struct Run {
  ObjectId table;
  std::int64_t seq = 0;
  OperationId statement;
  SubjectId principal;
  std::optional<std::string> requested_by;  ///< nothing if a target lag called for it
  std::int64_t started_ms = 0;
  std::int64_t ended_ms = 0;
  Outcome outcome = Outcome::failed;
  std::optional<Method> method;
  std::string reason;                ///< for its method, or for being blocked or waiting; it quotes no row
  std::optional<std::string> error;  ///< see error_for()
  std::optional<std::int64_t> rows_added;
  std::optional<std::int64_t> rows_removed;
  std::optional<std::int64_t> snapshot_id;
};

/// Adds it to the history, and to the ledger in the name of `caller`.
void record_run(catalog::Draft& draft, const identity::Caller& caller, Run run);
/// An event about the view, as in `materialized-view.late`.
void record_event(catalog::Draft& draft, const identity::Caller& caller, ObjectId table, std::string_view event,
                  json::Object detail = {});

/// For a run that has published nothing. `is_hopeless` says whether, by the state under the lock, only a change can
/// help.
using IsHopeless = std::function<bool(const catalog::State&)>;
Result<void> record_unpublished(catalog::Catalog& catalog, TenantId tenant, const Run& run,
                                const IsHopeless& is_hopeless = nullptr);

/// Of a run that has been published.
database::Statement store_counts(TenantId tenant, const Run& run);

/// For each of the tables, the newest first.
Result<std::vector<std::vector<Run>>> read_runs(database::Database& database, TenantId tenant,
                                                std::span<const ObjectId> tables, std::int64_t limit);

/// For an erasure: deletes the words of the tenant's failed refreshes and scheduled statements, since they can quote a
/// row.
std::vector<database::Statement> forget_errors(TenantId tenant);

}  // namespace carbon::pipelines
