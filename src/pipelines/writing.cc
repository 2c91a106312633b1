#include "pipelines/writing.h"

#include "base/text.h"
#include "sql/composer.h"
#include "tables/load.h"

namespace carbon::pipelines {
namespace {

using Counts = std::vector<std::int64_t>;

/// As Iceberg's draft for materialized views has it.
std::string state_of(const catalog::State& state, const Definition& definition, const Pending& pending) {
  json::Array sources;
  for (const Read& read : pending.position.reads) {
    const catalog::TablePtr table = state.table(read.table.id);
    if (!table || read.kind != Read::Kind::table || !is_named_in(definition, read.name)) continue;
    json::Object source = table_name(read.name).to_json();
    source.insert({{"type", "table"}, {"uuid", table->uuid}, {"snapshot-id", json::nullable(read.snapshot)}});
    sources.emplace_back(std::move(source));
  }
  return json::serialize(json::Object{{"view-version-id", pending.position.definition_number},
                                      {"refresh-start-timestamp-ms", pending.position.time_ms},
                                      {"source-states", std::move(sources)},
                                      {"carbon-ledger-seq", pending.position.seq}});
}

sql::Refresh::Output output_of(const sql::Composer& composer, const catalog::Path& name, std::string query,
                               Making making, std::string_view layout) {
  const std::string table = composer.dotted(name);
  if (making == Making::overwrite) return {name, std::move(query), "INSERT OVERWRITE " + table};
  return {name, std::move(query),
          concat(making == Making::create ? "CREATE" : "CREATE OR REPLACE", " TABLE ", table, " ", layout, " AS")};
}

std::string counting(std::span<const quality::Gate> gates, std::string_view relation) {
  std::string counts;
  for (const quality::Gate& gate : gates)
    counts +=
        fmt::format("{}({}) AS c{}", counts.empty() ? "SELECT " : ", ", gate.failures_in(relation), counts.size());
  return counts;
}

Result<Counts> counts_in(const Result<json::Array>& rows) {
  CARBON_TRY(rows);
  const auto count_of = [](const json::Value& cell) { return parse_integer(cell.as_string()).value(); };
  return Counts(std::from_range, std::views::transform(rows->at(0).as_array(), count_of));
}

/// The extension reads the scan of that number for its appended rows alone, and those after it as they were before.
std::string appended_rows(const Writing& writing) {
  std::vector<std::string> terms;
  for (const auto& [place, table] : std::views::enumerate(writing.pending.position.shape.scans)) {
    const auto source = std::ranges::find(writing.choice.sources, table, &sql::Refresh::Source::table);
    if (source != writing.choice.sources.end() && !source->changes.empty())
      terms.push_back(fmt::format("SELECT * FROM ({}) AS _carbon_term_{}", writing.queries.rows, place));
  }
  return terms.empty() ? concat("SELECT * FROM (", writing.queries.rows, ") AS t WHERE false")
                       : join(terms, " UNION ALL ");
}

/// From the old groups and those of the appended rows.
std::string merged_groups(const sql::Composer& composer, const sql::Shape& shape, std::string_view all) {
  using enum sql::Shape::Role;
  std::vector<std::string> values;
  std::vector<std::string> keys;
  for (const sql::Shape::Column& column : shape.columns) {
    const std::string name = composer.quoted(column.name);
    const std::string_view function = column.role == min || column.role == max ? sql::role_names[column.role] : "sum";
    if (column.role == key) keys.push_back("t." + name);
    values.push_back(column.role == key ? keys.back()
                                        : fmt::format("CAST({}(t.{}) AS {}) AS {}", function, name, column.type, name));
  }
  return concat("SELECT ", join(values, ", "), " FROM (", all, ") AS t", keys.empty() ? "" : " GROUP BY ",
                join(keys, ", "));
}

/// Spark commits a statement as it ends, so the checks come first, on the same snapshots.
Result<Counts> write_on_spark(const sql::Command& command, const Writing& writing, sql::Refresh refresh) {
  const sql::Composer composer(command.engine.dialect);
  const sql::Shape& shape = writing.pending.position.shape;
  std::vector<sql::Refresh::Output> outputs = std::exchange(refresh.outputs, {});
  sql::Refresh::Output& view = outputs.front();
  std::string all_rows = view.query;
  if (refresh.is_incremental) {
    view.query = appended_rows(writing);
    all_rows = concat("SELECT * FROM ", composer.dotted(view.table), " UNION ALL ", view.query);
    if (shape.has_groups) view.query = all_rows = merged_groups(composer, shape, all_rows);
    if (!shape.has_groups) view.write = "INSERT INTO " + composer.dotted(view.table);
  }
  const auto run = [&](std::string text) {
    return command.run(step_of(command, writing.definition, std::move(text), refresh));
  };
  const std::vector<quality::Gate>& gates = writing.queries.blocking;
  CARBON_ASSIGN(Counts failures,
                gates.empty() ? Counts() : counts_in(run(counting(gates, concat("(", all_rows, ")")))));
  if (std::ranges::any_of(failures, [](std::int64_t count) { return count > 0; })) return failures;
  // Such a query may give other rows the second time.
  for (const quality::Gate& gate : shape.repeats ? std::span<const quality::Gate>() : gates) {
    const sql::Dialect& dialect = command.engine.dialect;
    if (gate.breach.empty()) continue;
    view.query =
        concat("SELECT * FROM (", view.query, ") AS t WHERE CASE WHEN ", gate.breach, " THEN ",
               dialect.fail_with(dialect.text(concat("A row fails the check ", gate.name))), " IS NULL ELSE true END");
  }
  for (const sql::Refresh::Output& output : std::views::reverse(outputs))
    CARBON_TRY(run(concat(output.write, " ", output.query)));
  return failures;
}

}  // namespace

Result<Counts> write_refresh(const sql::Command& command, const Writing& writing) {
  const Pending& pending = writing.pending;
  const sql::Composer composer(command.engine.dialect);
  CARBON_ASSIGN(const catalog::View view, command.context.view());
  sql::Refresh refresh{.is_incremental = writing.choice.method != Method::full,
                       .sources = writing.choice.sources,
                       .state = state_of(view.state(), writing.definition, pending)};
  for (const Read& read : pending.position.reads) {
    if (!refresh.is_incremental && read.kind == Read::Kind::table)
      refresh.sources.emplace_back(read.table, read.name, read.snapshot);
  }
  refresh.outputs.push_back(
      output_of(composer, pending.name, writing.queries.rows, writing.view, writing.definition.layout));
  if (!writing.queries.rejects.empty())
    refresh.outputs.push_back(
        output_of(composer, rejects_of(pending.name), writing.queries.rejects, writing.rejects, ""));
  CARBON_TRY(expect_refresh(command.context, pending));
  if (!command.engine.is_embedded) return write_on_spark(command, writing, std::move(refresh));
  if (!refresh.is_incremental) refresh.kept_rows = writing.queries.unsorted;
  refresh.gates = counting(writing.queries.blocking, composer.dotted(pending.name));
  return counts_in(command.run(step_of(command, writing.definition, writing.queries.rows, std::move(refresh))));
}

Result<std::optional<Run>> find_published(const catalog::Context& context, Run run) {
  catalog::Catalog& catalog = context.catalog();
  const TenantId tenant = context.tenant().id;
  CARBON_ASSIGN(const auto entries, catalog.database.begin(database::Mode::read).and_then([&](const auto& transaction) {
    return ledger::find_by_statement(*transaction, tenant, run.statement);
  }));
  const auto published = std::ranges::find(entries, "materialized-view.refreshed", &ledger::Entry::type);
  if (published == entries.end()) return std::nullopt;
  run.outcome = Outcome::succeeded;
  run.table = tenancy::parse_table_id(published->object_id.value()).value();
  for (const ledger::Entry& entry : entries) {
    if (entry.object_id == published->object_id && entry.snapshot_id) run.snapshot_id = entry.snapshot_id;
  }
  CARBON_ASSIGN(const catalog::StatePtr state, catalog.states.latest(tenant));
  const catalog::TablePtr table = state->table(run.table);
  if (!table || !run.snapshot_id) return run;
  CARBON_ASSIGN(const auto stored, catalog.metadata.get(tenant, *table, context.blocking()));
  CARBON_ASSIGN(const catalog::ParsedPtr metadata, catalog::parsed_table(context, stored));
  const iceberg::Snapshot* snapshot = metadata->find_snapshot(*run.snapshot_id);
  if (snapshot == nullptr) return run;
  const auto count = [&](std::string_view key) {
    return snapshot->summary.find(key).and_then(parse_integer).value_or(0);
  };
  run.rows_added = count("added-records");
  // A replaced table starts afresh, and does not say what it had.
  if (snapshot->parent_id)
    run.rows_removed = count("deleted-records") + count("added-position-deletes") - count("removed-position-deletes");
  CARBON_TRY(catalog.database.write({store_counts(tenant, run)}));
  return run;
}

}  // namespace carbon::pipelines
