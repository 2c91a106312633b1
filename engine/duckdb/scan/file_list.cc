#include "engine/duckdb/scan/file_list.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/table_filter_set.hpp>
#include <duckdb/storage/statistics/node_statistics.hpp>

#include "base/text.h"
#include "engine/duckdb/policy/screen.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/filters.h"
#include "engine/duckdb/statement.h"

namespace carbon::engine::duck {
namespace {

/// Null unless a filter on the column is one on what the files have.
const iceberg::Field* field_at(const Source& source, const duckdb::ColumnIndex& column) {
  return column.IsVirtualColumn() || (source.screen && source.screen->masks.contains(column.GetPrimaryIndex()))
             ? nullptr
             : &source.fields.at(column.GetPrimaryIndex());
}

/// DuckDB offers the same filter more than once.
bool has_part(const iceberg::Expression& all, const iceberg::Expression& part) {
  return all == part || (all.operation == iceberg::Operation::both &&
                         std::ranges::any_of(all.sides, [&](const auto& side) { return has_part(side, part); }));
}

}  // namespace

duckdb::unique_ptr<duckdb::MultiFileList> FileList::ComplexFilterPushdown(
    duckdb::ClientContext& context, const duckdb::MultiFileOptions&, duckdb::MultiFilePushdownInfo& info,
    duckdb::vector<ExpressionPtr>& filters) const {
  if (!prunes) return nullptr;
  const FieldOf field_of = [&](const duckdb::Expression& expression) -> const iceberg::Field* {
    if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) return nullptr;
    const auto& reference = expression.Cast<duckdb::BoundColumnRefExpression>();
    if (reference.Depth() != 0 || reference.Binding().table_index != info.table_index) return nullptr;
    return field_at(*selection->source, info.column_indexes[reference.Binding().column_index]);
  };
  iceberg::Expression all = selection->filter;
  for (const ExpressionPtr& filter : filters) {
    if (iceberg::Expression part = iceberg_filter(*filter, field_of); !has_part(all, part))
      all = iceberg::Expression::join(iceberg::Operation::both, std::move(all), std::move(part));
  }
  return duckdb::make_uniq<FileList>(Statement::of(context).select(selection->source, std::move(all)), prunes);
}

duckdb::unique_ptr<duckdb::MultiFileList> FileList::DynamicFilterPushdown(
    duckdb::MultiFileDynamicPushdownInfo& info) const {
  iceberg::Expression all;
  for (const auto& entry : info.filters) {
    const iceberg::Field* field = field_at(*selection->source, info.column_indexes[entry.GetIndex()]);
    const FieldOf field_of = [&](const duckdb::Expression& expression) {
      return expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF ? field : nullptr;
    };
    const auto& filter = duckdb::ExpressionFilter::GetExpressionFilter(entry.Filter(), "an Iceberg scan");
    if (iceberg::Expression part = iceberg_filter(*filter.expr, field_of); !has_part(selection->filter, part))
      all = iceberg::Expression::join(iceberg::Operation::both, std::move(all), std::move(part));
  }
  if (!prunes || all.operation == iceberg::Operation::always) return nullptr;
  return duckdb::make_uniq<FileList>(selection->narrowed(all), prunes);
}

duckdb::unique_ptr<duckdb::NodeStatistics> FileList::GetCardinality(duckdb::ClientContext& context) const {
  std::shared_ptr<Selection> counted = selection;
  if (const std::shared_ptr<Source>& source = selection->source; source->table.screening) {
    // The count has hidden rows in it. By what a caller's filter leaves of it, even a plan's shape would tell of their
    // values.
    Statement& statement = Statement::of(context);
    if (statement.shows_plan) return duckdb::make_uniq<duckdb::NodeStatistics>(1000);
    counted = statement.select(source, prunes ? source->base_filter() : iceberg::Expression());
  }
  duckdb::idx_t rows = 0;
  const auto& only = selection->source->only;
  for (const iceberg::TaskPtr& task : counted->tasks()) {
    const auto some = only.find(task->data.file.path());
    rows += some != only.end() ? some->second.size()
                               : static_cast<duckdb::idx_t>(std::max<std::int64_t>(task->data.file.record_count, 0));
  }
  return duckdb::make_uniq<duckdb::NodeStatistics>(rows);
}

duckdb::OpenFileInfo FileList::GetFile(duckdb::idx_t place) const {
  const std::vector<iceberg::TaskPtr>& tasks = selection->tasks();
  if (place >= tasks.size()) return {};
  const iceberg::ContentFile& file = tasks[place]->data.file;
  const std::string path(file.path());
  if (const std::string_view format = file.part(iceberg::ContentFile::Part::format);
      !equal_ignoring_case(format, "parquet"))
    raise(unprocessable("{} is in the format {}, and this engine reads only Parquet", printable(path),
                        printable(format)));
  if (!file.part(iceberg::ContentFile::Part::key_metadata).empty())
    raise(unprocessable("{} is encrypted, and this engine has no key for it", printable(path)));
  if (!path.contains("://")) raise(forbidden("{} cannot be read: it is outside the tenant's storage", printable(path)));
  selection->source->files.add(path, {selection->source->table.files, file.size_bytes});
  return {path};
}

}  // namespace carbon::engine::duck
