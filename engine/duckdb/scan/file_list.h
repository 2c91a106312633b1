#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/multi_file/multi_file_list.hpp>

#include "engine/duckdb/scan/source.h"

namespace carbon::engine::duck {

/// A selection's files, for DuckDB. A filter makes a shorter list, and stays in the plan.
class FileList final : public duckdb::MultiFileList {
 public:
  FileList(std::shared_ptr<Selection> of, bool with_pruning) : selection(std::move(of)), prunes(with_pruning) {}

  duckdb::unique_ptr<MultiFileList> ComplexFilterPushdown(
      duckdb::ClientContext& context, const duckdb::MultiFileOptions&, duckdb::MultiFilePushdownInfo& info,
      duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters) const override;
  duckdb::unique_ptr<MultiFileList> DynamicFilterPushdown(duckdb::MultiFileDynamicPushdownInfo& info) const override;

  /// It is asked at binding, when nothing may be read yet.
  duckdb::FileExpandResult GetExpandResult() const override { return duckdb::FileExpandResult::MULTIPLE_FILES; }
  duckdb::idx_t GetTotalFileCount() const override { return selection->tasks().size(); }
  duckdb::unique_ptr<duckdb::NodeStatistics> GetCardinality(duckdb::ClientContext&) const override;
  duckdb::vector<duckdb::OpenFileInfo> GetDisplayFileList(duckdb::optional_idx) const override { return {}; }
  duckdb::unique_ptr<MultiFileList> Copy() const override { return duckdb::make_uniq<FileList>(selection, prunes); }

  const std::shared_ptr<Selection> selection;
  const bool prunes;

 protected:
  duckdb::OpenFileInfo GetFile(duckdb::idx_t place) const override;
};

}  // namespace carbon::engine::duck
