#include "engine/duckdb/scan/scan.h"

#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/execution/execution_context.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parallel/thread_context.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include <numeric>

#include "base/text.h"
#include "engine/duckdb/scan/file_list.h"
#include "engine/duckdb/scan/reader.h"
#include "engine/duckdb/scan/statistics.h"
#include "engine/duckdb/statement.h"

namespace carbon::engine::duck {
namespace {

using duckdb::FunctionData;
using duckdb::MultiFileBindData;

constexpr const char* scan_function_name = "carbon_scan";

struct ScanInfo final : duckdb::TableFunctionInfo {
  ScanInfo(std::shared_ptr<Selection> of, bool with_pruning) : selection(std::move(of)), prunes(with_pruning) {}

  std::shared_ptr<Selection> selection;
  bool prunes;
};

/// DuckDB's own, and the one made of it. A process has one database.
struct ScanFunctions {
  duckdb::TableFunction parquet;
  duckdb::TableFunction table;
};
std::optional<ScanFunctions> scan_functions;

Selection& selection_in(const FunctionData& bound) {
  return *bound.Cast<MultiFileBindData>().file_list->Cast<FileList>().selection;
}

duckdb::unique_ptr<FunctionData> bind_selection(duckdb::ClientContext& context,
                                                const std::shared_ptr<Selection>& selection, bool prunes) {
  duckdb::BoundTableFunction function(scan_functions->table);
  function.function_info = duckdb::make_shared_ptr<ScanInfo>(selection, prunes);
  duckdb::vector<duckdb::Value> inputs{duckdb::Value(scan_function_name)};
  // Otherwise it takes a row group's bounds, which leave NaN out, for those of all its values.
  duckdb::named_argument_map_t options;
  options["can_have_nan"] = duckdb::Value::BOOLEAN(true);
  duckdb::vector<duckdb::LogicalType> types;
  duckdb::vector<duckdb::Identifier> names;
  const duckdb::TableFunctionRef no_reference;
  duckdb::TableFunctionBindInput input(inputs, options, types, names, nullptr, nullptr, function, no_reference);
  duckdb::unique_ptr<FunctionData> bound = scan_functions->parquet.bind(context, input, types, names);
  bound->Cast<MultiFileBindData>().virtual_columns = hidden_columns(*selection->source);
  return bound;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> begin_table_scan(duckdb::ClientContext& context,
                                                                      duckdb::TableFunctionInitInput& input) {
  auto state = scan_functions->parquet.init_global(context, input);
  const Selection& selection = *state->Cast<duckdb::MultiFileGlobalState>().file_list.Cast<FileList>().selection;
  selection.source->note_filter(selection.filter);
  return state;
}

void scan_rows(duckdb::ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& rows) {
  try {
    scan_functions->parquet.function(context, input, rows);
  } catch (const std::exception& failure) {
    const auto& job = input.local_state->Cast<duckdb::MultiFileLocalState>().job;
    if (!job || !job->reader) throw;
    blame_file(job->reader->GetFileName(), failure, selection_in(*input.bind_data).source->screen != nullptr);
  }
}

duckdb::unique_ptr<duckdb::BaseStatistics> column_statistics(duckdb::ClientContext& context, const FunctionData* bound,
                                                             duckdb::column_t column) {
  const Statement& statement = Statement::of(context);
  Selection& selection = selection_in(*bound);
  const std::vector<iceberg::Field>& fields = selection.source->fields;
  // A scan that DuckDB drops for its statistics would be missing from what a write has read.
  if (!statement.prunes || statement.tracks_reads || statement.rewritten || column >= fields.size()) return nullptr;
  if (selection.source->screen) return nullptr;  // they are of hidden rows and values too
  return statistics_of(fields[column], selection.tasks());
}

duckdb::TableFunction table_function_of(duckdb::TableFunction function) {
  function.SetName(scan_function_name);
  function.init_global = begin_table_scan;
  function.function = scan_rows;
  function.get_multi_file_reader = [](const duckdb::BoundTableFunction& bound) {
    const auto& info = bound.function_info->Cast<ScanInfo>();
    return reader_of(info.selection, info.prunes);
  };
  function.get_virtual_columns = [](duckdb::ClientContext&, duckdb::optional_ptr<FunctionData> bound) {
    return bound->Cast<MultiFileBindData>().virtual_columns;
  };
  function.get_table_entry = [](duckdb::optional_ptr<const FunctionData> bound) {
    return duckdb::optional_ptr<duckdb::TableCatalogEntry>(selection_in(*bound).source->entry);
  };
  function.statistics = column_statistics;
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    Selection& selection = selection_in(*input.bind_data);
    duckdb::InsertionOrderPreservingMap<std::string> lines;
    lines["Table"] = join(selection.source->table.name, ".");
    const lake::Screening* screening = selection.source->table.screening.get();
    lines[screening != nullptr ? "Restricted by" : "Files"] =
        screening != nullptr ? screening->policies : std::to_string(selection.tasks().size());
    return lines;
  };
  // DuckDB merges parts of a plan that are written alike, so the selection must be written.
  function.serialize = [](duckdb::Serializer& out, const duckdb::optional_ptr<FunctionData> bound,
                          const duckdb::BoundTableFunction&) {
    out.WriteProperty<duckdb::idx_t>(100, "selection", selection_in(*bound).place);
  };
  function.deserialize = [](duckdb::Deserializer& in, duckdb::BoundTableFunction& bound) {
    auto& context = in.Get<duckdb::ClientContext&>();
    const Statement& statement = Statement::of(context);
    bound.filter_pushdown = statement.prunes;
    return bind_selection(context, statement.selection(in.ReadProperty<duckdb::idx_t>(100, "selection")),
                          statement.prunes);
  };
  // These would answer from a file's own footer, or its own columns, which know nothing of deletes and evolution.
  function.bind = nullptr;
  function.statistics_extended = nullptr;
  function.get_partition_stats = nullptr;
  function.get_partition_info = nullptr;
  function.get_bind_info = nullptr;
  function.get_row_id_columns = nullptr;
  function.late_materialization = false;
  function.supports_pushdown_extract = nullptr;
  function.projection_expression_pushdown = nullptr;
  return function;
}

}  // namespace

void add_scan_function(Connection& connection) {
  duckdb::ExtensionLoader loader(connection.database(), "carbon");
  const duckdb::TableFunction& parquet = *loader.GetTableFunction("parquet_scan").functions.functions.front();
  scan_functions.emplace(parquet, table_function_of(parquet));
  loader.RegisterFunction(scan_functions->table);
}

duckdb::TableFunction bind_scan(duckdb::ClientContext& context, const std::shared_ptr<Source>& source,
                                duckdb::unique_ptr<FunctionData>& bound) {
  Statement& statement = Statement::of(context);
  bound = bind_selection(context,
                         statement.select(source, statement.prunes ? source->base_filter() : iceberg::Expression()),
                         statement.prunes);
  duckdb::TableFunction function = scan_functions->table;
  function.filter_pushdown = statement.prunes;
  return function;
}

const Source* source_scanned_by(const duckdb::LogicalGet& get) {
  return get.function.GetName() == scan_function_name ? selection_in(*get.bind_data).source.get() : nullptr;
}

void read_file(duckdb::ClientContext& context, const Source& source, const iceberg::TableFile& file,
               std::vector<iceberg::Field> fields, const std::function<void(duckdb::DataChunk&)>& visit) {
  duckdb::vector<duckdb::column_t> columns(fields.size());
  std::ranges::iota(columns, 0);
  const auto alone = std::make_shared<Source>(source.table, source.version, std::move(fields), source.files);
  alone->tasks = {std::make_shared<const iceberg::Task>(file)};
  read_source(context, alone, std::move(columns), visit);
}

void read_source(duckdb::ClientContext& context, const std::shared_ptr<Source>& source,
                 duckdb::vector<duckdb::column_t> columns, const std::function<void(duckdb::DataChunk&)>& visit) {
  const auto bound = bind_selection(context, std::make_shared<Selection>(source, source->base_filter(), 0), true);
  duckdb::vector<duckdb::LogicalType> types;
  for (const duckdb::column_t column : columns)
    types.push_back(column < source->fields.size() ? bound->Cast<MultiFileBindData>().types[column]
                                                   : hidden_columns(*source).at(column).type);
  const duckdb::TableFunction& function = scan_functions->parquet;
  duckdb::TableFunctionInitInput start(bound.get(), std::move(columns), {}, nullptr);
  const auto global = function.init_global(context, start);
  // This may be one of the threads that would read ahead.
  global->Cast<duckdb::MultiFileGlobalState>().read_ahead.reset();
  duckdb::ThreadContext thread(context);
  duckdb::ExecutionContext execution(context, thread, nullptr);
  const auto local = function.init_local(execution, start, global.get());
  duckdb::DataChunk rows;
  rows.Initialize(context, types);
  while (true) {
    rows.Reset();
    duckdb::TableFunctionInput input(bound.get(), local.get(), global.get());
    scan_rows(context, input, rows);
    if (rows.size() == 0) return;
    visit(rows);
  }
}

}  // namespace carbon::engine::duck
