#pragma once

#include "auth/context.h"
#include "jobs/job.h"
#include "sql/statement_runner.h"
#include "upkeep/options.h"

namespace carbon::warehouse {

/// An erasure is a job of this kind, on its table. Its progress is an ErasureReport.
inline constexpr const char* erasure_kind = "erasure";

struct ErasureRequest {
  std::string where;
  bool apply = false;

  static json::About about() {
    return {.name = "ErasureRequest",
            .defaults = "apply",
            .notes = {{"where", "A condition in the embedded engine's SQL. It is stored only in sealed form"}}};
  }
};

/// What it has done, or would do. It holds no value of the table's or of the condition.
struct ErasureReport {
  struct Remnant {
    json::OneOf<
        "tag derived_table dropped_table young_orphans running_statements other_statements saved_queries database "
        "backups">
        kind;
    json::Text name;
    std::string advice;
  };

  bool dry_run = false;
  std::int64_t rows = 0;
  std::int64_t files_rewritten = 0;
  std::int64_t snapshots_expired = 0;
  std::int64_t files_deleted = 0;
  std::int64_t projections_deleted = 0;
  std::int64_t results_deleted = 0;
  std::int64_t statements_redacted = 0;
  std::vector<Remnant> not_reached;

  static json::About about() {
    return {.notes = {{"rows", "That match in its data files, deleted rows and copies in earlier snapshots included"},
                      {"not_reached", "Where the rows may still be"}}};
  }
};

/// Needs TABLE_WRITE_DATA and CATALOG_MANAGE_ACCESS on the table. Fails with already_exists while it has another.
Result<jobs::Job> request_erasure(const catalog::Context& context, ObjectId table, const ErasureRequest& request);

/// The job's own error; or, where that cannot have them, the engine's words about the condition.
Result<std::optional<std::string>> error_of(const catalog::Context& context, const jobs::Job& erasure);

/// All that it is given must outlive the job.
void add_erasures(catalog::Catalog& catalog, sql::StatementRunner& statements, const upkeep::Options& options);

}  // namespace carbon::warehouse
