#include "engine/duckdb/write/sink.h"

#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/execution/expression_executor.hpp>

#include <numeric>

#include "engine/duckdb/raise.h"

namespace carbon::engine::duck {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;

struct SharedSink final : duckdb::GlobalSinkState {
  std::optional<FileWriter> files;
  std::atomic<std::size_t> count = 0;
};

/// The row group that one thread is filling.
struct ThreadSink final : duckdb::LocalSinkState {
  void add(FileWriter& files, DataChunk& rows) {
    if (!group) {
      group = files.new_group();
      group->InitializeAppend(appending.emplace());
    }
    group->Append(*appending, rows);
    if (files.is_full(*group)) hand_in(files);
  }

  void add_by_partition(FileWriter& files, DataChunk& rows, duckdb::Vector& partitions) {
    partitions.Flatten();
    const auto* keys = duckdb::FlatVector::GetData<duckdb::string_t>(partitions);
    for (idx_t first = 0, end = 0; first < rows.size(); first = end) {
      while (end < rows.size() && keys[end] == keys[first]) ++end;
      if (std::string partition = keys[first].GetString(); partition != place.partition) {
        hand_in(files);
        place.partition = std::move(partition);
      }
      DataChunk run;
      run.InitializeEmpty(rows.GetTypes());
      run.Slice(rows, first, end);
      add(files, run);
    }
  }

  void hand_in(FileWriter& files) {
    appending.reset();
    if (group) files.add(place, std::move(group));
  }

  FileWriter::Place place;
  RowGroup group;
  std::optional<duckdb::ColumnDataAppendState> appending;
};

}  // namespace

RowSink::RowSink(duckdb::PhysicalPlan& plan, Write& write, Task task)
    : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, {duckdb::LogicalType::BIGINT}, 1),
      write_(write),
      task_(std::move(task)) {}

duckdb::unique_ptr<duckdb::GlobalSinkState> RowSink::GetGlobalSinkState(duckdb::ClientContext& context) const {
  or_raise(write_.target->table.files->check_writable());
  auto shared = duckdb::make_uniq<SharedSink>();
  if (task_.added) shared->files.emplace(context, write_, *task_.added);
  return shared;
}

duckdb::unique_ptr<duckdb::LocalSinkState> RowSink::GetLocalSinkState(duckdb::ExecutionContext&) const {
  auto own = duckdb::make_uniq<ThreadSink>();
  own->place.spec_id = write_.target->table.metadata->default_spec_id;
  return own;
}

std::size_t RowSink::remove(DataChunk& rows) const {
  const idx_t first = task_.added ? task_.added->fields.size() : 0;
  const auto files = rows.data[first].Values<std::uint64_t>();
  const auto positions = rows.data[first + 1].Values<std::int64_t>();
  std::vector<std::pair<std::uint64_t, std::uint64_t>> removed;
  removed.reserve(rows.size());
  for (idx_t row = 0; row < rows.size(); ++row) removed.emplace_back(files[row].GetValue(), positions[row].GetValue());
  return write_.remove(removed, task_.added ? Write::Removal::update : Write::Removal::deletion);
}

duckdb::SinkResultType RowSink::Sink(duckdb::ExecutionContext& context, DataChunk& rows,
                                     duckdb::OperatorSinkInput& input) const {
  for (const RowCheck& check : task_.checks) {
    duckdb::SelectionVector passed(rows.size());
    if (duckdb::ExpressionExecutor(context.client, *check.test).SelectExpression(rows, passed) != rows.size())
      raise(check.refusal);
  }
  auto& shared = input.global_state.Cast<SharedSink>();
  shared.count += task_.removes ? remove(rows) : rows.size();
  if (!task_.added) return duckdb::SinkResultType::NEED_MORE_INPUT;
  duckdb::vector<duckdb::column_t> columns(task_.added->fields.size());
  std::ranges::iota(columns, 0);
  duckdb::vector<duckdb::LogicalType> stored_types = rows.GetTypes();
  stored_types.resize(columns.size());
  DataChunk stored;
  stored.InitializeEmpty(stored_types);
  stored.ReferenceColumns(rows, columns);
  auto& own = input.local_state.Cast<ThreadSink>();
  task_.is_partitioned ? own.add_by_partition(*shared.files, stored, rows.data.back()) : own.add(*shared.files, stored);
  return duckdb::SinkResultType::NEED_MORE_INPUT;
}

duckdb::SinkCombineResultType RowSink::Combine(duckdb::ExecutionContext&,
                                               duckdb::OperatorSinkCombineInput& input) const {
  if (task_.added) input.local_state.Cast<ThreadSink>().hand_in(*input.global_state.Cast<SharedSink>().files);
  return duckdb::SinkCombineResultType::FINISHED;
}

duckdb::SinkFinalizeType RowSink::Finalize(duckdb::Pipeline&, duckdb::Event&, duckdb::ClientContext&,
                                           duckdb::OperatorSinkFinalizeInput& input) const {
  auto& shared = input.global_state.Cast<SharedSink>();
  write_.add(shared.files ? shared.files->finish() : std::vector<iceberg::TableFile>());
  return duckdb::SinkFinalizeType::READY;
}

duckdb::SourceResultType RowSink::GetDataInternal(duckdb::ExecutionContext&, DataChunk& count,
                                                  duckdb::OperatorSourceInput&) const {
  count.data[0].Append(duckdb::Value::BIGINT(static_cast<std::int64_t>(sink_state->Cast<SharedSink>().count)));
  count.SetChildCardinality(1);
  return duckdb::SourceResultType::FINISHED;
}

}  // namespace carbon::engine::duck
