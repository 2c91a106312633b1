#include "upkeep/rewriting.h"

#include <algorithm>

#include "auth/maintenance.h"
#include "base/text.h"
#include "iceberg/schema_index.h"
#include "sql/own_statements.h"
#include "upkeep/procedures.h"
#include "upkeep/shape.h"

namespace carbon::upkeep {
namespace {

/// A procedure's one row, by column.
using Counts = std::map<std::string, std::int64_t>;

Result<Counts> call(const OpenTable& opened, sql::StatementRunner& statements, const std::string& text) {
  CARBON_ASSIGN(const catalog::Context context,
                catalog::as_maintenance(opened.context.catalog(), opened.context.tenant().id, OperationId::random()));
  CARBON_ASSIGN(const sql::Engine* spark, sql::engine_named("spark"));
  const auto still_wanted = [&] {
    return opened.still_wanted().transform_error([](const Error& error) {
      return Error{error.kind, error.message + "; what Spark had committed by then stays"};
    });
  };
  return run_for_numbers(statements, context, {.text = text}, *spark, still_wanted);
}

/// Whether Spark is to be asked now. If not, the step is complete.
Result<bool> is_due(const OpenTable& opened, const sql::StatementRunner& statements, bool apply, Amount wanted,
                    Step& step) {
  if (wanted.files == 0) return false;
  CARBON_ASSIGN(const auto schema, iceberg::SchemaIndex::of(opened.metadata->current_schema()));
  for (const iceberg::SchemaIndex::Column& column : schema.columns()) {
    using enum iceberg::TypeKind;
    if (!std::ranges::contains(std::array{time, timestamp_ns, timestamptz_ns}, column.field->type.kind)) continue;
    step = {Outcome::skipped, "Spark cannot read the type " + name_of(column.field->type)};
    return false;
  }
  if (statements.options().spark_url.empty()) {
    return unavailable("{} files wait for Spark, and no Spark Connect server is set: give `carbon serve` --spark-url",
                       wanted.files);
  }
  if (!apply) step = {.outcome = Outcome::done, .removed = wanted};
  return apply;
}

}  // namespace

Result<void> compact(const OpenTable& opened, sql::StatementRunner& statements, bool apply, Step& step) {
  CARBON_ASSIGN(const Shape shape, shape_of(opened));
  if (shape.to_compact.files > 0 && !shape.foreign_file.empty()) {
    return unprocessable("The table names {}, which is outside its locations", shape.foreign_file);
  }
  CARBON_ASSIGN(const bool due, is_due(opened, statements, apply, shape.to_compact, step));
  if (!due) return {};
  const std::string text = compaction_sql(opened.name(), opened.policy.min_input_files, shape.small_below_bytes);
  CARBON_ASSIGN(Counts counts, call(opened, statements, text));
  step.removed = {counts["rewritten_data_files_count"] + counts["removed_delete_files_count"],
                  counts["rewritten_bytes_count"]};
  step.files_added = counts["added_data_files_count"];
  if (step.removed.files > 0) step.outcome = Outcome::done;
  if (const std::int64_t failed = counts["failed_data_files_count"]; failed > 0) {
    return unprocessable("Spark could not rewrite {} data files; its log says why", failed);
  }
  return {};
}

Result<void> rewrite_manifests(const OpenTable& opened, sql::StatementRunner& statements, bool apply, Step& step) {
  CARBON_ASSIGN(const Shape shape, shape_of(opened));
  CARBON_ASSIGN(const bool due, is_due(opened, statements, apply, shape.manifests_to_rewrite, step));
  if (!due) return {};
  Result<Counts> called = call(opened, statements, manifest_rewrite_sql(opened.name()));
  if (failed_with(called, ErrorKind::unprocessable) && called.error().message.contains("in the latest snapshot")) {
    return commit_failed("A writer has replaced one of the manifests meanwhile");
  }
  if (!called) return Failure(called.error());
  Counts& counts = *called;
  step.files_added = counts["added_manifests_count"];
  if (const std::int64_t rewritten = counts["rewritten_manifests_count"]; rewritten > 0) {
    step.outcome = Outcome::done;
    step.removed = {rewritten, shape.manifests_to_rewrite.bytes};
  }
  return {};
}

}  // namespace carbon::upkeep
