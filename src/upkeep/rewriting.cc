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

Result<Counts> call(const OpenTable& opened, sql::StatementRunner& statements, const sql::Engine& engine,
                    const std::string& text) {
  CARBON_ASSIGN(const catalog::Context context,
                catalog::as_maintenance(opened.context.catalog(), opened.context.tenant().id, OperationId::random()));
  const auto still_wanted = [&] {
    return opened.still_wanted().transform_error([](const Error& error) {
      return Error{error.kind, error.message + "; what the engine had committed by then stays"};
    });
  };
  return run_for_numbers(statements, context, {.text = text}, engine, still_wanted);
}

/// The engine to ask now, or null if the step is complete.
Result<const sql::Engine*> engine_to_ask(const OpenTable& opened, bool apply, Amount wanted, Step& step) {
  if (wanted.files == 0) return nullptr;
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(opened.context.tenant()));
  CARBON_ASSIGN(const auto schema, iceberg::SchemaIndex::of(opened.metadata->current_schema()));
  const auto spark_cannot_read = [](const iceberg::SchemaIndex::Column& column) {
    using enum iceberg::TypeKind;
    return std::ranges::contains(std::array{time, timestamp_ns, timestamptz_ns}, column.field->type.kind);
  };
  if (std::ranges::any_of(schema.columns(), spark_cannot_read)) {
    CARBON_ASSIGN(engine, sql::engine_named("duckdb"));
  }
  if (apply) return engine;
  step = {.outcome = Outcome::done, .removed = wanted};
  return nullptr;
}

}  // namespace

Result<void> compact(const OpenTable& opened, sql::StatementRunner& statements, bool apply, Step& step) {
  CARBON_ASSIGN(const Shape shape, shape_of(opened));
  if (shape.to_compact.files > 0 && !shape.foreign_file.empty()) {
    return unprocessable("The table names {}, which is outside its locations", shape.foreign_file);
  }
  CARBON_ASSIGN(const sql::Engine* engine, engine_to_ask(opened, apply, shape.to_compact, step));
  if (engine == nullptr) return {};
  const std::string text =
      compaction_sql(*engine, opened.name(), opened.policy.min_input_files, shape.merge_below_bytes);
  CARBON_ASSIGN(Counts counts, call(opened, statements, *engine, text));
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
  CARBON_ASSIGN(const sql::Engine* engine, engine_to_ask(opened, apply, shape.manifests_to_rewrite, step));
  if (engine == nullptr) return {};
  Result<Counts> called = call(opened, statements, *engine, manifest_rewrite_sql(*engine, opened.name()));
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
