#pragma once

#include "engine/duckdb/write/file_writer.h"
// After it:
#include <duckdb/execution/physical_operator.hpp>

#include "engine/duckdb/policy/writes.h"

namespace carbon::engine::duck {

/// The end of every plan that writes. It gives the number of rows that it has added, changed or removed.
class RowSink final : public duckdb::PhysicalOperator {
 public:
  /// A row of its input has the fields of `added`, then a file's number and a position if it removes a row, and then
  /// its partition if it has one.
  struct Task {
    std::optional<FileWriter::Kind> added;
    bool removes = false;
    bool is_partitioned = false;
    bool is_ordered = false;  ///< so that its rows must be taken one after another
    std::vector<RowCheck> checks;
  };

  RowSink(duckdb::PhysicalPlan& plan, Write& write, Task task);

  std::string GetName() const override { return "ICEBERG_WRITE"; }

  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return !task_.is_ordered; }
  bool SinkOrderDependent() const override { return true; }
  duckdb::unique_ptr<duckdb::GlobalSinkState> GetGlobalSinkState(duckdb::ClientContext& context) const override;
  duckdb::unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(duckdb::ExecutionContext&) const override;
  duckdb::SinkResultType Sink(duckdb::ExecutionContext&, duckdb::DataChunk& rows,
                              duckdb::OperatorSinkInput& input) const override;
  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext&,
                                        duckdb::OperatorSinkCombineInput& input) const override;
  duckdb::SinkFinalizeType Finalize(duckdb::Pipeline&, duckdb::Event&, duckdb::ClientContext&,
                                    duckdb::OperatorSinkFinalizeInput& input) const override;

  bool IsSource() const override { return true; }
  duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext&, duckdb::DataChunk& count,
                                           duckdb::OperatorSourceInput&) const override;

 private:
  std::size_t remove(duckdb::DataChunk& rows) const;

  Write& write_;
  const Task task_;
};

}  // namespace carbon::engine::duck
