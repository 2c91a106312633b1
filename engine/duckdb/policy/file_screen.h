#pragma once

#include "engine/duckdb/policy/screen.h"
#include "engine/duckdb/scan/file_columns.h"
#include "engine/duckdb/scan/open_file.h"
#include "engine/duckdb/scan/source.h"

namespace duckdb {
struct MultiFileReaderData;
}

namespace carbon::engine::duck {

/// Applies a source's screen to one of its files. It borrows all that it is given.
class FileScreen {
 public:
  /// `asked` are the scan's columns.
  FileScreen(const Source& source, const duckdb::vector<duckdb::ColumnIndex>& asked)
      : source_(source), screen_(*source.screen), asked_(asked) {}

  /// Whether a caller's filter on the column at that place has to wait until the screen has been applied.
  bool holds_back(duckdb::idx_t place, const duckdb::Expression& filter) const;
  /// Has the columns read that it needs. With `prunes` the Parquet reader takes each test of one plain column, as it
  /// would a caller's.
  void prepare(FileColumns& file, duckdb::MultiFileReaderData& data, bool prunes);
  /// Once DuckDB has mapped the columns: gives the file the other tests, and puts the masks on the values.
  void apply(const Statement& statement, FileColumns& file, OpenFile& rows,
             duckdb::vector<ExpressionPtr>& values) const;

 private:
  /// The masked column whose stored values this one has.
  std::optional<duckdb::idx_t> unmasked_in(duckdb::column_t column) const;

  const Source& source_;
  const Screen& screen_;
  const duckdb::vector<duckdb::ColumnIndex>& asked_;
  std::vector<const duckdb::Expression*> late_tests_;
};

}  // namespace carbon::engine::duck
