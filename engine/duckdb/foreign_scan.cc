#include "engine/duckdb/foreign_scan.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/common/vector/string_vector.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/function/table_function.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/query_result.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include <algorithm>

#include "base/limits.h"
#include "engine/duckdb/raise.h"

namespace carbon::engine::duck {
namespace {

using connections::Type;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalType;

constexpr std::size_t max_chunk_bytes = 16 * mib;

struct Info final : duckdb::TableFunctionInfo {
  explicit Info(ForeignClient& given) : client(given) {}
  ForeignClient& client;
};

struct Bound final : duckdb::TableFunctionData {
  Bound(ForeignClient& given, Name name)
      : client(given), coordinate(std::move(name)), columns(or_raise(client.columns(coordinate))) {}

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override { return duckdb::make_uniq<Bound>(*this); }
  bool Equals(const duckdb::FunctionData& other) const override {
    return coordinate == other.Cast<Bound>().coordinate && filters == other.Cast<Bound>().filters;
  }

  ForeignClient& client;
  Name coordinate;
  std::vector<ForeignColumn> columns;
  json::Array filters;
};

struct Scanning final : duckdb::GlobalTableFunctionState {
  std::vector<ForeignColumn> columns;
  std::vector<std::size_t> places;  ///< of each in the output, which may have more
  std::unique_ptr<ForeignRows> rows;
};

LogicalType type_of(const ForeignColumn& column) {
  switch (column.type) {
    case Type::boolean: return LogicalType::BOOLEAN;
    case Type::int16: return LogicalType::SMALLINT;
    case Type::int32: return LogicalType::INTEGER;
    case Type::int64: return LogicalType::BIGINT;
    case Type::float32: return LogicalType::FLOAT;
    case Type::float64: return LogicalType::DOUBLE;
    case Type::decimal: return LogicalType::DECIMAL(column.precision, column.scale);
    case Type::date: return LogicalType::DATE;
    case Type::timestamp: return LogicalType::TIMESTAMP_TZ;
    case Type::timestamp_ntz: return LogicalType::TIMESTAMP;
    case Type::binary: return LogicalType::BLOB;
    default: return LogicalType::VARCHAR;
  }
}

/// DuckDB's expressions as the filters of connections/wire.h. Null stands for one that has no such form.
class Filters {
 public:
  Filters(const duckdb::LogicalGet& get, const Bound& bound) : get_(get), bound_(bound) {}

  json::Value of(const Expression& expression) const {
    const ExpressionType type = expression.GetExpressionType();
    switch (expression.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONJUNCTION: {
        json::Array parts;
        for (const auto& part : expression.Cast<duckdb::BoundConjunctionExpression>().GetChildren())
          parts.push_back(of(*part));
        return json::Object{{"op", type == ExpressionType::CONJUNCTION_AND ? "and" : "or"}, {"parts", parts}};
      }
      case ExpressionClass::BOUND_OPERATOR:
        return test(op_of(type), pointers(expression.Cast<duckdb::BoundOperatorExpression>().GetChildren()));
      case ExpressionClass::BOUND_FUNCTION: return of_call(expression.Cast<duckdb::BoundFunctionExpression>());
      default: return test("=", {&expression, &true_});
    }
  }

 private:
  json::Value of_call(const duckdb::BoundFunctionExpression& call) const {
    const ExpressionType type = call.GetExpressionType();
    if (duckdb::BoundComparisonExpression::IsComparison(call)) {
      const Expression* left = &duckdb::BoundComparisonExpression::Left(call);
      const Expression* right = &duckdb::BoundComparisonExpression::Right(call);
      return column_in(*left) != nullptr ? test(op_of(type), {left, right})
                                         : test(op_of(duckdb::FlipComparisonExpression(type)), {right, left});
    }
    if (type == ExpressionType::COMPARE_BETWEEN) {
      using Between = duckdb::BoundBetweenExpression;
      const json::Array ends{
          test(op_of(Between::LowerComparisonType(call)), {&Between::Input(call), &Between::LowerBound(call)}),
          test(op_of(Between::UpperComparisonType(call)), {&Between::Input(call), &Between::UpperBound(call)})};
      return json::Object{{"op", "and"}, {"parts", ends}};
    }
    const duckdb::Identifier& name = call.Function().GetName();
    return test(name == "prefix" || name == "starts_with" ? "starts_with" : "", pointers(call.GetChildren()));
  }

  static std::vector<const Expression*> pointers(const duckdb::vector<duckdb::unique_ptr<Expression>>& all) {
    std::vector<const Expression*> found;
    for (const auto& each : all) found.push_back(each.get());
    return found;
  }

  static std::string_view op_of(ExpressionType type) {
    switch (type) {
      case ExpressionType::COMPARE_EQUAL: return "=";
      case ExpressionType::COMPARE_NOTEQUAL: return "<>";
      case ExpressionType::COMPARE_LESSTHAN: return "<";
      case ExpressionType::COMPARE_LESSTHANOREQUALTO: return "<=";
      case ExpressionType::COMPARE_GREATERTHAN: return ">";
      case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return ">=";
      case ExpressionType::COMPARE_IN: return "in";
      case ExpressionType::OPERATOR_IS_NULL: return "is_null";
      case ExpressionType::OPERATOR_IS_NOT_NULL: return "not_null";
      default: return "";
    }
  }

  static std::string text_of(const duckdb::Value& value) {
    if (value.type() == LogicalType::BOOLEAN) return value.GetValue<bool>() ? "1" : "0";
    if (value.type() != LogicalType::TIMESTAMP_TZ) return value.ToString();
    return duckdb::Value::TIMESTAMP(value.GetValueUnsafe<duckdb::timestamp_t>()).ToString();
  }

  const ForeignColumn* column_in(const Expression& expression) const {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return nullptr;
    const auto& reference = expression.Cast<duckdb::BoundColumnRefExpression>();
    if (reference.Depth() != 0 || reference.Binding().table_index != get_.table_index) return nullptr;
    const auto place = get_.GetColumnIds().at(reference.Binding().column_index).GetPrimaryIndex();
    // With a collation its type is another.
    const bool is_plain =
        place < bound_.columns.size() && (reference.GetReturnType().id() != duckdb::LogicalTypeId::VARCHAR ||
                                          duckdb::StringType::GetCollation(reference.GetReturnType()).empty());
    return is_plain ? &bound_.columns[place] : nullptr;
  }

  /// A column, and then constants of its type.
  json::Value test(std::string_view op, const std::vector<const Expression*>& operands) const {
    const ForeignColumn* column = op.empty() || operands.empty() ? nullptr : column_in(*operands.front());
    if (column == nullptr) return nullptr;
    json::Array values;
    for (const Expression* operand : std::span(operands).subspan(1)) {
      if (operand->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return nullptr;
      const duckdb::Value& value = operand->Cast<duckdb::BoundConstantExpression>().GetValue();
      if (value.IsNull() || value.type() != type_of(*column)) return nullptr;
      values.emplace_back(text_of(value));
    }
    return json::Object{{"op", op}, {"column", column->name}, {"values", values}};
  }

  const duckdb::LogicalGet& get_;
  const Bound& bound_;
  const duckdb::BoundConstantExpression true_{duckdb::Value::BOOLEAN(true)};
};

duckdb::unique_ptr<duckdb::FunctionData> bind_table(duckdb::ClientContext&, duckdb::TableFunctionBindInput& input,
                                                    duckdb::vector<LogicalType>& types,
                                                    duckdb::vector<duckdb::Identifier>& names) {
  Name coordinate;
  for (const duckdb::Value& part : input.inputs) coordinate.push_back(duckdb::StringValue::Get(part));
  if (coordinate.back().empty()) coordinate.pop_back();  // a system table has two parts
  auto bound = duckdb::make_uniq<Bound>(input.info->Cast<Info>().client, std::move(coordinate));
  for (const ForeignColumn& column : bound->columns) {
    types.push_back(type_of(column));
    names.emplace_back(column.name);
  }
  duckdb::QueryResult::DeduplicateColumns(names);
  return bound;
}

/// They stay in the plan too, since the origin may give more rows than they admit.
void take_filters(duckdb::ClientContext&, duckdb::LogicalGet& get, duckdb::FunctionData* data,
                  duckdb::vector<duckdb::unique_ptr<Expression>>& filters) {
  auto& bound = data->Cast<Bound>();
  for (const auto& expression : filters) {
    const json::Value filter = Filters(get, bound).of(*expression);
    if (!filter.is_null() && !std::ranges::contains(bound.filters, filter)) bound.filters.push_back(filter);
  }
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
  auto bound =
      duckdb::make_uniq<Bound>(function.function_info->Cast<Info>().client, json::strings_in(scan.at("coordinate")));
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
  for (std::size_t place = 0; place < input.column_ids.size(); ++place) {
    if (input.column_ids[place] >= bound.columns.size()) continue;
    scanning->columns.push_back(bound.columns[input.column_ids[place]]);
    scanning->places.push_back(place);
  }
  return scanning;
}

void fetch(duckdb::ClientContext&, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const auto& bound = input.bind_data->Cast<Bound>();
  auto& scanning = input.global_state->Cast<Scanning>();
  const std::vector<ForeignColumn>& columns = scanning.columns;
  std::unique_ptr<ForeignRows>& rows = scanning.rows;
  if (!rows) rows = bound.client.scan(bound.coordinate, columns, json::Object{{"op", "and"}, {"parts", bound.filters}});
  std::vector<duckdb::Vector> texts;
  texts.reserve(columns.size());
  for (const ForeignColumn& column : columns)
    texts.emplace_back(column.type == Type::binary ? LogicalType::BLOB : LogicalType::VARCHAR);
  std::vector<ForeignRows::Cell> cells(columns.size());
  duckdb::idx_t count = 0;
  for (std::size_t bytes = 0; count < STANDARD_VECTOR_SIZE && bytes < max_chunk_bytes && or_raise(rows->next(cells));
       ++count) {
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const std::string text(cells[at].value_or(""));
      duckdb::FlatVector::SetNull(texts[at], count, !cells[at]);
      duckdb::FlatVector::GetDataMutable<duckdb::string_t>(texts[at])[count] =
          duckdb::StringVector::AddStringOrBlob(texts[at], text);
      bytes += text.size();
    }
  }
  for (std::size_t at = 0; at < texts.size(); ++at) {
    duckdb::FlatVector::SetSize(texts[at], count);
    duckdb::VectorOperations::DefaultCast(texts[at], output.data[scanning.places[at]], count);
  }
  output.SetChildCardinality(count);
}

}  // namespace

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
