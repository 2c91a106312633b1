#include "engine/duckdb/scan/reader.h"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/common/multi_file/table_function_multi_file.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/table_filter_set.hpp>

#include <ranges>

#include "base/text.h"
#include "engine/duckdb/fields.h"
#include "engine/duckdb/policy/file_screen.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/file_list.h"
#include "engine/duckdb/scan/open_file.h"
#include "engine/duckdb/scan/stored.h"
#include "engine/duckdb/statement.h"

namespace carbon::engine::duck {
namespace {

using duckdb::ColumnIndex;
using duckdb::idx_t;
using duckdb::MultiFileReaderData;

/// Takes those out that are late, and gives them by their column's place.
std::map<idx_t, const duckdb::TableFilter*> take_late(duckdb::optional_ptr<const duckdb::TableFilterSet> all,
                                                      duckdb::TableFilterSet& copies, const auto& is_late) {
  std::map<idx_t, const duckdb::TableFilter*> late;
  if (!all) return late;
  for (const auto& entry : *all) {
    const auto& filter = duckdb::ExpressionFilter::GetExpressionFilter(entry.Filter(), "an Iceberg scan");
    if (!is_late(entry.GetIndex(), *filter.expr)) continue;
    copies.RemoveFilterByColumnIndex(entry.GetIndex());
    late.emplace(entry.GetIndex(), &filter);
  }
  return late;
}

ExpressionPtr bigint(std::int64_t number) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BIGINT(number));
}

/// A row's own value in the file, or else the one that it inherits.
duckdb::MultiFileReaderVirtualColumnBinding lineage_of(duckdb::ClientContext& context, const iceberg::ContentFile& file,
                                                       const ColumnDefinitions& stored, bool is_row_id,
                                                       idx_t first_input) {
  if (!file.first_row_id)
    return duckdb::MultiFileReaderVirtualColumnBinding(duckdb::Value(duckdb::LogicalType::BIGINT));
  duckdb::vector<idx_t> inputs;
  const auto input = [&](idx_t column) {
    inputs.push_back(column);
    return duckdb::make_uniq<duckdb::BoundReferenceExpression>(duckdb::LogicalType::BIGINT,
                                                               first_input + inputs.size() - 1);
  };
  auto either = duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_COALESCE,
                                                                   duckdb::LogicalType::BIGINT);
  const auto own = std::ranges::find_if(stored, [&](const duckdb::MultiFileColumnDefinition& column) {
    return !column.identifier.IsNull() &&
           column.GetIdentifierFieldId() == (is_row_id ? iceberg::row_id_id : iceberg::last_updated_id);
  });
  if (own != stored.end()) either->GetChildrenMutable().push_back(input(static_cast<idx_t>(own - stored.begin())));
  ExpressionPtr inherited = bigint(is_row_id ? *file.first_row_id : file.sequence_number.value());
  if (is_row_id) {
    duckdb::vector<ExpressionPtr> terms;
    terms.push_back(std::move(inherited));
    terms.push_back(input(position_column));
    inherited = call_of(context, "+", std::move(terms));
  }
  if (inputs.empty()) return duckdb::MultiFileReaderVirtualColumnBinding(duckdb::Value::BIGINT(*file.sequence_number));
  if (own == stored.end()) return {std::move(inherited), std::move(inputs)};
  either->GetChildrenMutable().push_back(std::move(inherited));
  return {std::move(either), std::move(inputs)};
}

class TableReader final : public duckdb::MultiFileReader {
 public:
  TableReader(std::shared_ptr<Selection> selection, bool prunes) : selection_(std::move(selection)), prunes_(prunes) {}

  duckdb::unique_ptr<MultiFileReader> Copy() const override { return reader_of(selection_, prunes_); }

  using MultiFileReader::CreateFileList;
  duckdb::shared_ptr<duckdb::MultiFileList> CreateFileList(duckdb::ClientContext&, duckdb::vector<duckdb::OpenFileInfo>,
                                                           const duckdb::FileGlobInput&) override {
    return duckdb::make_shared_ptr<FileList>(selection_, prunes_);
  }

  bool Bind(duckdb::MultiFileOptions& options, duckdb::MultiFileList&, duckdb::vector<duckdb::LogicalType>& types,
            duckdb::vector<duckdb::Identifier>& names, duckdb::MultiFileReaderBindData& bound) override {
    options.auto_detect_hive_partitioning = false;
    bound.mapping = duckdb::MultiFileColumnMappingMode::BY_FIELD_ID;
    bound.schema = definitions_of(source().fields, source(), nullptr);
    for (const duckdb::MultiFileColumnDefinition& column : bound.schema) {
      names.push_back(column.name);
      types.push_back(column.type);
    }
    return true;
  }

  using MultiFileReader::CreateReader;
  duckdb::shared_ptr<duckdb::BaseFileReader> CreateReader(duckdb::ClientContext& context,
                                                          duckdb::GlobalTableFunctionState& state,
                                                          const duckdb::OpenFileInfo& file, idx_t place,
                                                          const duckdb::MultiFileBindData& bound) override {
    const auto open = [&](const duckdb::MultiFileBindData& as) {
      duckdb::shared_ptr<duckdb::BaseFileReader> reader;
      try {
        reader = MultiFileReader::CreateReader(context, state, file, place, as);
      } catch (const std::exception& failure) {
        blame_file(file.path, failure, source().screen != nullptr);
      }
      identify(reader->columns, source(), file.path);
      return reader;
    };
    auto reader = open(bound);
    if (has_unmarked_text(reader->columns, source(), file.path)) {
      const auto copy = bound.Copy();
      auto& as_text = copy->Cast<duckdb::MultiFileBindData>();
      as_text.bind_data->Cast<duckdb::TableFunctionMultiFileData>().options.named_parameters["binary_as_string"] =
          duckdb::Value::BOOLEAN(true);
      reader = open(as_text);
    }
    check_types(reader->columns, source(), file.path);
    return reader;
  }

  duckdb::ReaderInitializeType InitializeReader(MultiFileReaderData& data, const duckdb::MultiFileBindData& bound,
                                                const ColumnDefinitions&, const duckdb::vector<ColumnIndex>& asked,
                                                duckdb::optional_ptr<duckdb::TableFilterSet> filters,
                                                duckdb::ClientContext& context,
                                                duckdb::MultiFileGlobalState& scan) override {
    duckdb::BaseFileReader& reader = *data.reader;
    const iceberg::TaskPtr& task =
        scan.file_list.Cast<FileList>().selection->tasks().at(reader.file_list_idx.GetIndex());
    reader.deletion_filter = duckdb::make_uniq<OpenFile>(task, source().deletes.positions_in(context, *task));
    auto& file = static_cast<OpenFile&>(*reader.deletion_filter);

    std::vector<iceberg::Field> fields = source().fields;
    FileColumns read{with_hidden_columns(asked, data, source().note_opened(task)),
                     filters ? filters->Copy() : duckdb::make_uniq<duckdb::TableFilterSet>()};
    const std::set<const DeletedValues*> by_value = source().deletes.values_in(context, *task);
    for (const DeletedValues* values : by_value) add_columns_for(fields, values->field_ids, source());
    for (const DeletedValues* values : by_value) {
      for (const std::int32_t id : values->field_ids) read.read_whole(path_to(fields, id)->places.front());
    }
    std::optional<FileScreen> screen;
    if (source().screen) screen.emplace(source(), asked);
    // DuckDB cannot filter a widened column, and a row that is hidden or deleted by value must cause no error.
    std::set<idx_t> widened = widen(read.columns, fields, reader.columns);
    const auto late = take_late(filters.get(), *read.filters, [&](idx_t place, const duckdb::Expression& filter) {
      return widened.contains(asked[place].GetPrimaryIndex()) || (!by_value.empty() && filter.CanThrow()) ||
             (screen && screen->holds_back(place, filter));
    });
    if (screen) {
      screen->prepare(read, data, prunes_);
      widened.merge(widen(read.columns, fields, reader.columns));
    }
    skip_other_rows(read, file);
    const duckdb::ReaderInitializeType outcome =
        MultiFileReader::InitializeReader(data, bound, definitions_of(fields, source(), &task->data), read.columns,
                                          read.filters->HasFilters() ? read.filters.get() : nullptr, context, scan);
    if (outcome != duckdb::ReaderInitializeType::INITIALIZED) return outcome;

    for (const DeletedValues* values : by_value) {
      OpenFile::ByValue& each = file.by_value.emplace_back(values);
      for (const std::int32_t id : values->field_ids) {
        const FieldPath path = path_to(fields, id).value();
        each.keys.push_back(field_of(context, data.expressions[read.read_whole(path.places.front())]->Copy(), path));
      }
    }
    for (const auto& [column, value] : std::views::zip(read.columns, data.expressions)) {
      if (!widened.contains(column.GetPrimaryIndex()) || column.GetPrimaryIndex() >= bound.types.size()) continue;
      value =
          duckdb::BoundCastExpression::AddCastToType(context, std::move(value), bound.types[column.GetPrimaryIndex()]);
    }
    if (screen) screen->apply(Statement::of(context), read, file, data.expressions);
    data.expressions.resize(asked.size());
    for (const auto& [place, filter] : late)
      file.late_filters.push_back(filter->ToExpression(*data.expressions[place]));
    if (file.keeps_all()) reader.deletion_filter.reset();
    return outcome;
  }

  duckdb::MultiFileReaderVirtualColumnBinding GetVirtualColumnExpression(
      duckdb::ClientContext& context, MultiFileReaderData& data, const ColumnDefinitions& stored, idx_t column,
      const duckdb::LogicalType& type, duckdb::MultiFileLocalIndex first_input) override {
    if (column != row_id_column && column != last_updated_column)
      return MultiFileReader::GetVirtualColumnExpression(context, data, stored, column, type, first_input);
    const auto& file = static_cast<const OpenFile&>(*data.reader->deletion_filter);
    return lineage_of(context, file.task->data.file, stored, column == row_id_column, first_input);
  }

  void FinalizeChunk(duckdb::ClientContext& context, const duckdb::MultiFileBindData& bound,
                     duckdb::BaseFileReader& reader, const MultiFileReaderData& data, duckdb::DataChunk& stored,
                     duckdb::DataChunk& output, duckdb::ExpressionExecutor& executor,
                     duckdb::optional_ptr<duckdb::MultiFileReaderGlobalState> state) override {
    if (const auto* file = static_cast<const OpenFile*>(reader.deletion_filter.get())) {
      if (!file->keep_live(context, stored)) return output.Reset();
      output.SetChildCardinality(stored.size());
    }
    MultiFileReader::FinalizeChunk(context, bound, reader, data, stored, output, executor, state);
  }

 private:
  Source& source() const { return *selection_->source; }

  /// A column of row lineage that a rewrite reads as one of the table's own is read as the hidden one.
  duckdb::vector<ColumnIndex> with_hidden_columns(duckdb::vector<ColumnIndex> columns, MultiFileReaderData& data,
                                                  std::uint64_t file_number) const {
    for (idx_t place = 0; place < columns.size(); ++place) {
      const idx_t column = columns[place].GetPrimaryIndex();
      if (column == file_number_column)
        data.constant_map.Add(duckdb::MultiFileGlobalIndex(place), duckdb::Value::UBIGINT(file_number));
      if (columns[place].IsVirtualColumn()) continue;
      if (source().fields[column].id == iceberg::row_id_id) columns[place] = ColumnIndex(row_id_column);
      if (source().fields[column].id == iceberg::last_updated_id) columns[place] = ColumnIndex(last_updated_column);
    }
    return columns;
  }

  /// If it reads none of a struct's stored fields, DuckDB gives the others their defaults where the struct is null.
  /// Gives the columns whose types have got a field more for that.
  std::set<idx_t> widen(duckdb::vector<ColumnIndex>& columns, std::vector<iceberg::Field>& fields,
                        const ColumnDefinitions& stored) const {
    std::set<idx_t> widened;
    for (ColumnIndex& asked_for : columns) {
      const idx_t column = asked_for.GetPrimaryIndex();
      if (asked_for.IsVirtualColumn() || !lacks_a_field(fields[column], stored)) continue;
      asked_for = ColumnIndex(column);
      if (restore_a_field(fields[column], stored, source())) widened.insert(column);
    }
    return widened;
  }

  /// If only some rows of the file are wanted, the row groups around them are skipped.
  void skip_other_rows(FileColumns& read, OpenFile& file) const {
    const auto only = source().only.find(file.task->data.file.path());
    if (only == source().only.end()) return;
    file.only = &only->second;
    std::uint64_t least = INT64_MAX;
    std::uint64_t most = 0;
    file.only->for_each(0, INT64_MAX, [&](std::uint64_t position) { least = std::min(least, most = position); });
    for (const auto& [how, end] : {std::pair(duckdb::ExpressionType::COMPARE_GREATERTHANOREQUALTO, least),
                                   std::pair(duckdb::ExpressionType::COMPARE_LESSTHANOREQUALTO, most)}) {
      read.filter_by(position_column,
                     duckdb::BoundComparisonExpression::Create(
                         how, duckdb::make_uniq<duckdb::BoundReferenceExpression>(duckdb::LogicalType::BIGINT, 0),
                         bigint(static_cast<std::int64_t>(end))));
    }
  }

  const std::shared_ptr<Selection> selection_;
  const bool prunes_;
};

}  // namespace

void blame_file(const std::string& path, const std::exception& failure, bool may_quote_hidden) {
  using enum duckdb::ExceptionType;
  const duckdb::ErrorData error(failure);
  const bool is_damage =
      std::ranges::contains(std::array{INVALID, INVALID_INPUT, IO, UNKNOWN_TYPE, SERIALIZATION}, error.Type());
  const bool is_files =
      may_quote_hidden ? !std::ranges::contains(std::array{INTERRUPT, OUT_OF_MEMORY, INTERNAL, FATAL}, error.Type())
                       : is_damage;
  if (!is_files || error.ExtraInfo().contains(raised_kind_key) || error.ExtraInfo().contains(callers_error_key))
    error.Throw();
  raise(unprocessable("{} cannot be read: {}", printable(path), error.RawMessage()));
}

duckdb::unique_ptr<duckdb::MultiFileReader> reader_of(std::shared_ptr<Selection> selection, bool prunes) {
  return duckdb::make_uniq<TableReader>(std::move(selection), prunes);
}

}  // namespace carbon::engine::duck
