#include "upkeep/repair.h"

#include "auth/maintenance.h"
#include "base/text.h"
#include "sql/own_statements.h"
#include "upkeep/procedures.h"

namespace carbon::upkeep {

Result<iceberg::Faults::Counts> faults_of(const OpenTable& opened) {
  CARBON_ASSIGN(iceberg::Manifests manifests, opened.manifests());
  CARBON_ASSIGN(const iceberg::Faults faults, find_faults(*opened.metadata, manifests));
  return faults.counts;
}

std::string describe(const iceberg::Faults::Counts& faults) {
  std::vector<std::string> parts;
  const auto add = [&](std::int64_t count, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("{} ({})", what, count));
  };
  add(faults.misplaced_deletes, "delete files in the wrong partition");
  add(faults.wrong_bounds, "data files with a wrong bound");
  add(faults.misplaced_rows, "data files whose partition may be wrong");
  add(faults.wrong_types, "data files that store a fixed as a binary");
  add(faults.wrong_summaries, "wrong summaries");
  return join(parts, ", ");
}

Result<void> repair(const OpenTable& opened, sql::StatementRunner& statements, bool apply, Step& step) {
  CARBON_ASSIGN(const iceberg::Faults::Counts faults, faults_of(opened));
  if (faults.total() == 0) return {};
  step = {Outcome::done, "Found " + describe(faults)};
  if (!apply) return {};
  CARBON_ASSIGN(const catalog::Context context,
                catalog::as_maintenance(opened.context.catalog(), opened.context.tenant().id, OperationId::random()));
  CARBON_ASSIGN(const sql::Engine* duckdb, sql::engine_named("duckdb"));
  CARBON_ASSIGN(auto counts, run_for_numbers(statements, context, {.text = repair_sql(opened.name())}, *duckdb,
                                             opened.still_wanted));
  step.removed = {counts["files_removed"], counts["bytes_removed"]};
  step.files_added = counts["files_added"];
  return {};
}

}  // namespace carbon::upkeep
