#include "engine/duckdb/load/inputs.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/function/scalar_function.hpp>
#include <duckdb/function/table_function.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "base/text.h"
#include "engine/duckdb/load/input_files.h"
#include "engine/duckdb/parser.h"
#include "engine/duckdb/raise.h"

namespace carbon::engine::duck {
namespace {

using duckdb::LogicalType;

struct ScalarInputs final : duckdb::ScalarFunctionInfo {
  explicit ScalarInputs(const Inputs& given) : inputs(given) {}
  const Inputs& inputs;
};

struct TableInputs final : duckdb::TableFunctionInfo {
  explicit TableInputs(const Inputs& given) : inputs(given) {}
  const Inputs& inputs;
};

struct BoundReading final : duckdb::FunctionData {
  explicit BoundReading(const Reading& given) : reading(given) {}
  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override { return duckdb::make_uniq<BoundReading>(reading); }
  bool Equals(const duckdb::FunctionData& other) const override {
    return &reading == &other.Cast<BoundReading>().reading;
  }
  const Reading& reading;
};

template <bool gives_value>
duckdb::unique_ptr<duckdb::FunctionData> bind_reading(duckdb::BindScalarFunctionInput& input) {
  const Inputs& inputs = input.GetBoundFunction().GetExtraFunctionInfo().Cast<ScalarInputs>().inputs;
  const Reading& reading = inputs.readings.at(input.GetConstant(1).GetValue<std::uint32_t>());
  if (gives_value) input.GetBoundFunction().SetReturnType(reading.type);
  return duckdb::make_uniq<BoundReading>(reading);
}

const Reading& reading_in(const duckdb::ExpressionState& state) {
  return state.expr.Cast<duckdb::BoundFunctionExpression>().BindInfo()->Cast<BoundReading>().reading;
}

std::string_view trimmed(const duckdb::string_t& text) {
  const std::string_view all(text.GetData(), text.GetSize());
  return !all.empty() && all.front() > ' ' && all.back() > ' ' ? all : trim(all);
}

void read_values(duckdb::DataChunk& rows, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const Reading& reading = reading_in(state);
  duckdb::UnifiedVectorFormat texts;
  rows.data[0].ToUnifiedFormat(texts);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  char* const values = duckdb::char_ptr_cast(duckdb::FlatVector::GetDataMutable(result));
  const auto* cells = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(texts);
  const duckdb::idx_t size = duckdb::GetTypeIdSize(reading.type.InternalType());
  for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
    const duckdb::idx_t at = texts.sel->get_index(row);
    const std::string_view text = texts.validity.RowIsValid(at) ? trimmed(cells[at]) : std::string_view();
    if (!text.empty() && reading.read(text, values + (row * size))) continue;
    if (!text.empty() && (reading.type == LogicalType::VARCHAR || !means_null(text)))
      raise(unprocessable("A value does not fit its column"));
    duckdb::FlatVector::SetNull(result, row, true);
  }
}

void test_values(duckdb::DataChunk& rows, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const Reading& reading = reading_in(state);
  duckdb::UnaryExecutor::Execute<duckdb::string_t, bool>(
      rows.data[0], result, rows.size(), [&](const duckdb::string_t& text) {
        Reading::Bytes ignored;
        return means_null(trimmed(text)) || reading.read(trimmed(text), ignored.data());
      });
}

duckdb::unique_ptr<duckdb::TableRef> query_for(duckdb::ClientContext&, duckdb::TableFunctionBindInput& input) {
  const std::string& text =
      input.info->Cast<TableInputs>().inputs.queries.at(input.inputs.at(0).GetValue<std::uint32_t>());
  return duckdb::make_uniq<duckdb::SubqueryRef>(
      duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(statement_in(text)));
}

}  // namespace

std::string Inputs::add(Excerpt excerpt) {
  return excerpts_.emplace(fmt::format("{}{}", input_scheme, ++added_), std::move(excerpt)).first->first;
}

const Excerpt& Inputs::at(const std::string& path) const {
  const auto found = excerpts_.find(path);
  if (found == excerpts_.end()) raise(forbidden("{} is not a file of the statement's load", printable(path)));
  return found->second;
}

void Inputs::clear() {
  excerpts_.clear();
  readings.clear();
  queries.clear();
}

void add_inputs(Connection& connection, Inputs& inputs) {
  add_input_files(connection, inputs);
  duckdb::ExtensionLoader loader(connection.database(), "carbon");
  const duckdb::vector<LogicalType> arguments{LogicalType::VARCHAR, LogicalType::INTEGER};
  for (duckdb::ScalarFunction function :
       {duckdb::ScalarFunction("carbon_read", arguments, LogicalType::ANY, read_values, bind_reading<true>),
        duckdb::ScalarFunction("carbon_fits", arguments, LogicalType::BOOLEAN, test_values, bind_reading<false>)}) {
    function.SetFallible();
    function.SetExtraFunctionInfo<ScalarInputs>(inputs);
    loader.RegisterFunction(std::move(function));
  }
  duckdb::TableFunction query(duckdb::Identifier(input_function), {LogicalType::INTEGER}, nullptr, nullptr);
  query.bind_replace = query_for;
  query.function_info = duckdb::make_shared_ptr<TableInputs>(inputs);
  loader.RegisterFunction(query);
}

}  // namespace carbon::engine::duck
