#include "loading/on_spark.h"

#include "auth/view.h"
#include "base/text.h"
#include "sql/composer.h"
#include "tables/load.h"

namespace carbon::loading {
namespace {

using Planning = sql::Load::Planning;

/// How engine/spark/extension/Misfit.java begins what it says of a row.
constexpr std::string_view misfit_mark = "[CARBON_MISFIT]";

std::string write_statement(const sql::Load& load, const sql::Dialect& dialect) {
  const std::string table = sql::Composer(dialect).dotted(load.table);
  constexpr std::string_view rows = "SELECT * FROM _carbon_files.rows";
  if (load.mode == sql::LoadMode::append) return concat("INSERT INTO ", table, " BY NAME ", rows);
  return concat(load.mode == sql::LoadMode::create ? "CREATE" : "CREATE OR REPLACE", " TABLE ", table, " AS ", rows);
}

/// Gives the plan, which has no files if all are empty.
Result<json::Value> plan_and_write(const sql::Command& command, sql::Query query, Planning planning) {
  query.load->planning = planning;
  CARBON_ASSIGN(const json::Array rows, command.run_embedded(query));
  query.text = write_statement(*query.load, command.engine.dialect);
  query.parameters.clear();
  query.load.reset();
  query.load_plan = rows.at(0).at(0).as_string();
  CARBON_ASSIGN(json::Value plan, json::parse_stored(query.load_plan));
  if (plan.as_object().contains("files")) CARBON_TRY(command.run(query));
  return plan;
}

/// By the summary of the snapshot that the statement has made.
Result<std::int64_t> rows_written(const sql::Command& command) {
  CARBON_ASSIGN(const catalog::Context context, command.as_statement());
  CARBON_ASSIGN(const auto transaction, context.catalog().database.begin(database::Mode::read));
  CARBON_ASSIGN(const auto entries,
                ledger::find_by_statement(*transaction, context.tenant().id, context.caller().operation));
  const auto commit =
      std::ranges::find_if(entries, [](const ledger::Entry& entry) { return entry.snapshot_id.has_value(); });
  if (commit == entries.end()) return 0;
  CARBON_ASSIGN(const catalog::View view, context.view());
  const catalog::TablePtr table = view.state().table(tenancy::parse_table_id(commit->object_id.value()).value());
  if (!table) return gone("The table has been purged since");
  CARBON_ASSIGN(const auto stored, context.catalog().metadata.get(context.tenant().id, *table, context.blocking()));
  CARBON_ASSIGN(const catalog::ParsedPtr metadata, catalog::parsed_table(context, stored));
  const iceberg::Snapshot* snapshot = metadata->find_snapshot(*commit->snapshot_id);
  if (snapshot == nullptr) return gone("Its snapshot has expired since");
  return snapshot->summary.find("added-records").and_then(parse_integer).value_or(0);
}

}  // namespace

Result<sql::Query> load_on_spark(const sql::Command& command, sql::Query query) {
  const sql::Load load = query.load.value();
  if (!load.rejects_table.empty())
    return bad_request(
        "Spark cannot commit to two tables at once, so it sets no rows aside; use `carbon load` for such a file");
  std::int64_t rows = 0;
  std::size_t files = 0;
  if (!load.files.empty()) {
    Result<json::Value> plan = plan_and_write(command, query, Planning::by_samples);
    if (!plan && plan.error().message.contains(misfit_mark))
      plan = plan_and_write(command, query, Planning::by_all_rows);
    CARBON_TRY(plan);
    query.notes.append_range(json::strings_in(plan->at("notes")));
    if (const json::Value* planned = plan->as_object().if_contains("files")) files = planned->as_array().size();
    CARBON_ASSIGN(rows, rows_written(command));
  }
  query.load.reset();
  query.parameters.clear();
  query.text = fmt::format(
      "SELECT {}L AS rows_loaded, 0L AS rows_rejected, {}L AS files_loaded, {}L AS files_skipped, {}L AS files_left",
      rows, files, load.files_skipped, load.files_left);
  return query;
}

}  // namespace carbon::loading
