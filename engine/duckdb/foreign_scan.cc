#include "engine/duckdb/foreign_scan.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/common/vector/string_vector.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/function/table_function.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/query_result.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include <algorithm>

#include "base/limits.h"
#include "engine/duckdb/foreign_filters.h"
#include "engine/duckdb/policy/screen.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/statement.h"

namespace carbon::engine::duck {
namespace {

using connections::Type;
using duckdb::Expression;
using duckdb::ExpressionClass;

using duckdb::LogicalType;

constexpr std::size_t max_chunk_bytes = 16 * mib;

struct Info final : duckdb::TableFunctionInfo {
  explicit Info(ForeignClient& given) : client(given) {}
  ForeignClient& client;
};

struct Bound final : duckdb::TableFunctionData {
  Bound(duckdb::ClientContext& context, ForeignClient& given, Name name)
      : client(given), coordinate(std::move(name)), table(or_raise(client.load(coordinate))) {
    for (const ForeignColumn& column : table->columns) types.push_back(type_of(column));
    Statement& statement = Statement::of(context);
    statement.transaction.has_read_foreign = true;
    if (table->screening.is_null()) return;
    statement.transaction.has_screened = true;
    const auto screening = or_raise(statement.transaction.catalog.screening_in(table->screening));
    screen = Screen::of(statement, table->schema, types, screening->restriction, *screening);
  }

  void add_filter(const Expression& expression, const ForeignColumnOf& column_of) {
    const json::Value filter = foreign_filter(expression, column_of);
    if (!filter.is_null() && !std::ranges::contains(filters, filter)) filters.push_back(filter);
  }

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override { return duckdb::make_uniq<Bound>(*this); }
  bool Equals(const duckdb::FunctionData& other) const override {
    return coordinate == other.Cast<Bound>().coordinate && filters == other.Cast<Bound>().filters;
  }

  ForeignClient& client;
  Name coordinate;
  std::shared_ptr<const ForeignTable> table;
  duckdb::vector<LogicalType> types;
  std::shared_ptr<const Screen> screen;
  json::Array filters;
};

struct Scanning final : duckdb::GlobalTableFunctionState {
  std::vector<ForeignColumn> columns;
  // Over those:
  duckdb::vector<ExpressionPtr> tests;
  std::map<std::size_t, ExpressionPtr> values;  ///< by their places in the output, which may have more
  std::unique_ptr<ForeignRows> rows;
};

duckdb::unique_ptr<duckdb::FunctionData> bind_table(duckdb::ClientContext& context,
                                                    duckdb::TableFunctionBindInput& input,
                                                    duckdb::vector<LogicalType>& types,
                                                    duckdb::vector<duckdb::Identifier>& names) {
  Name coordinate;
  for (const duckdb::Value& part : input.inputs) coordinate.push_back(duckdb::StringValue::Get(part));
  if (coordinate.back().empty()) coordinate.pop_back();  // a system table has two parts
  auto bound = duckdb::make_uniq<Bound>(context, input.info->Cast<Info>().client, std::move(coordinate));
  types = bound->types;
  for (const ForeignColumn& column : bound->table->columns) names.emplace_back(column.name);
  for (const Screen::Test& test : bound->screen ? std::span(bound->screen->tests) : std::span<const Screen::Test>()) {
    bound->add_filter(*test.written, [&](const Expression& column) {
      return column.GetExpressionClass() == ExpressionClass::BOUND_REF
                 ? &bound->table->columns[column.Cast<duckdb::BoundReferenceExpression>().Index()]
                 : nullptr;
    });
  }
  duckdb::QueryResult::DeduplicateColumns(names);
  return bound;
}

/// They stay in the plan too, since the origin may give more rows than they admit.
void take_filters(duckdb::ClientContext&, duckdb::LogicalGet& get, duckdb::FunctionData* data,
                  duckdb::vector<duckdb::unique_ptr<Expression>>& filters) {
  auto& bound = data->Cast<Bound>();
  const auto column_of = [&](const Expression& expression) -> const ForeignColumn* {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return nullptr;
    const auto& reference = expression.Cast<duckdb::BoundColumnRefExpression>();
    if (reference.Depth() != 0 || reference.Binding().table_index != get.table_index) return nullptr;
    const auto place = get.GetColumnIds().at(reference.Binding().column_index).GetPrimaryIndex();
    return place < bound.types.size() && (!bound.screen || !bound.screen->masks.contains(place))
               ? &bound.table->columns[place]
               : nullptr;
  };
  for (const auto& expression : filters) bound.add_filter(*expression, column_of);
}

/// DuckDB merges parts of a plan that are written alike, so the filters must be written too.
void write_bound(duckdb::Serializer& out, const duckdb::optional_ptr<duckdb::FunctionData> data,
                 const duckdb::BoundTableFunction&) {
  const auto& bound = data->Cast<Bound>();
  out.WriteProperty(
      100, "scan",
      json::serialize(json::Object{{"coordinate", json::to_array(bound.coordinate)}, {"filters", bound.filters}}));
}

duckdb::unique_ptr<duckdb::FunctionData> read_bound(duckdb::Deserializer& in, duckdb::BoundTableFunction& function) {
  const json::Value scan = json::parse_stored(in.ReadProperty<std::string>(100, "scan")).value();
  auto bound = duckdb::make_uniq<Bound>(in.Get<duckdb::ClientContext&>(), function.function_info->Cast<Info>().client,
                                        json::strings_in(scan.at("coordinate")));
  bound->filters = scan.at("filters").as_array();
  return bound;
}

/// So that count(*) asks for no column.
duckdb::virtual_column_map_t no_column(duckdb::ClientContext&, duckdb::optional_ptr<duckdb::FunctionData>) {
  return {{duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", LogicalType::BOOLEAN)}};
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> begin_scan(duckdb::ClientContext&,
                                                                duckdb::TableFunctionInitInput& input) {
  const auto& bound = input.bind_data->Cast<Bound>();
  auto scanning = duckdb::make_uniq<Scanning>();
  std::map<duckdb::idx_t, duckdb::idx_t> fetched;
  const auto stored = [&](duckdb::idx_t column) -> ExpressionPtr {
    const auto [at, is_new] = fetched.try_emplace(column, fetched.size());
    if (is_new) scanning->columns.push_back(bound.table->columns[column]);
    return duckdb::make_uniq<duckdb::BoundReferenceExpression>(bound.types[column], at->second);
  };
  for (std::size_t place = 0; place < input.column_ids.size(); ++place) {
    const duckdb::column_t column = input.column_ids[place];
    if (column >= bound.types.size()) continue;
    scanning->values[place] = bound.screen && bound.screen->masks.contains(column)
                                  ? over(*bound.screen->masks.at(column), stored)
                                  : stored(column);
  }
  for (const Screen::Test& test : bound.screen ? std::span(bound.screen->tests) : std::span<const Screen::Test>())
    scanning->tests.push_back(over(*test.quick, stored));
  return scanning;
}

/// Empty at the end.
std::unique_ptr<duckdb::DataChunk> next_rows(duckdb::ClientContext& context, Scanning& scanning) {
  const std::vector<ForeignColumn>& columns = scanning.columns;
  std::vector<duckdb::Vector> texts;
  duckdb::vector<LogicalType> types;
  texts.reserve(columns.size());
  for (const ForeignColumn& column : columns) {
    texts.emplace_back(column.type == Type::binary ? LogicalType::BLOB : LogicalType::VARCHAR);
    types.push_back(type_of(column));
  }
  std::vector<ForeignRows::Cell> cells(columns.size());
  duckdb::idx_t count = 0;
  for (std::size_t bytes = 0;
       count < STANDARD_VECTOR_SIZE && bytes < max_chunk_bytes && or_raise(scanning.rows->next(cells)); ++count) {
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const std::string text(cells[at].value_or(""));
      duckdb::FlatVector::SetNull(texts[at], count, !cells[at]);
      duckdb::FlatVector::GetDataMutable<duckdb::string_t>(texts[at])[count] =
          duckdb::StringVector::AddStringOrBlob(texts[at], text);
      bytes += text.size();
    }
  }
  auto rows = std::make_unique<duckdb::DataChunk>();
  if (!types.empty()) rows->Initialize(context, types);
  for (std::size_t at = 0; at < texts.size(); ++at) {
    duckdb::FlatVector::SetSize(texts[at], count);
    duckdb::VectorOperations::DefaultCast(texts[at], rows->data[at], count);
  }
  rows->SetChildCardinality(count);
  return rows;
}

void fetch(duckdb::ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const auto& bound = input.bind_data->Cast<Bound>();
  auto& scanning = input.global_state->Cast<Scanning>();
  if (!scanning.rows)
    scanning.rows =
        bound.client.scan(bound.coordinate, scanning.columns, json::Object{{"op", "and"}, {"parts", bound.filters}});
  std::unique_ptr<duckdb::DataChunk> rows = next_rows(context, scanning);
  const auto keeps_some = [&](const ExpressionPtr& test) { return keep_passing(context, *test, *rows); };
  while (rows->size() > 0 && !std::ranges::all_of(scanning.tests, keeps_some)) rows = next_rows(context, scanning);
  if (rows->size() == 0) return output.SetChildCardinality(0);
  for (const auto& [place, value] : scanning.values)
    duckdb::ExpressionExecutor(context, *value).ExecuteExpression(*rows, output.data[place]);
  output.SetChildCardinality(rows->size());
}

}  // namespace

const ForeignTable* foreign_table_scanned_by(const duckdb::LogicalGet& get) {
  return get.function.GetName() == duckdb::Identifier(foreign_function) ? get.bind_data->Cast<Bound>().table.get()
                                                                        : nullptr;
}

void add_foreign_function(Connection& connection, ForeignClient& client) {
  duckdb::TableFunction function(duckdb::Identifier(foreign_function),
                                 {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::VARCHAR}, fetch, bind_table,
                                 begin_scan);
  function.projection_pushdown = true;
  function.pushdown_complex_filter = take_filters;
  function.serialize = write_bound;
  function.deserialize = read_bound;
  function.get_virtual_columns = no_column;
  function.function_info = duckdb::make_shared_ptr<Info>(client);
  duckdb::DatabaseInstance& database = connection.database();
  duckdb::ExtensionLoader(database, "carbon").RegisterFunction(function);
}

}  // namespace carbon::engine::duck
