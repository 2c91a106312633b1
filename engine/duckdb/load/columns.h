#pragma once

#include "engine/duckdb/load/layout.h"
#include "engine/duckdb/load/survey.h"
#include "iceberg/schema.h"

namespace carbon::engine::duck {

/// Which rows of the files are looked at.
enum class Extent : bool { samples, all_rows };

/// One of the columns that a load writes.
struct LoadColumn {
  std::string name;
  std::optional<duckdb::LogicalType> wanted;  ///< by the table, an option, or a file that has types
  bool is_required = false;
  bool is_in_table = false;
  Guesses guesses;
  std::optional<Survey> survey;

  // Once it is settled:
  duckdb::LogicalType type = duckdb::LogicalType::VARCHAR;
  std::optional<std::size_t> reading;  ///< of its texts: a place in Inputs::readings
};

/// The columns of all of a load's files, matched by name, and the type and the reading of each.
class LoadColumns {
 public:
  /// `table` is null unless the load appends. It borrows the layouts.
  static Result<LoadColumns> of(const Readers& readers, const sql::Load& load, std::span<Layout> layouts,
                                const iceberg::Schema* table);

  std::vector<LoadColumn> all;
  std::vector<std::string> notes;

  /// Reads the file's texts. Gives whether it has seen them all.
  Result<bool> survey(const Layout& layout, Extent extent);
  /// Chooses each column's type. Unless it has `seen_all`, it gives false if more rows could change or settle that.
  /// Fails with bad_request for what is ambiguous.
  Result<bool> settle(bool seen_all);

  /// Null if the file lacks the column.
  static const FileCell* cell_of(const Layout& layout, const LoadColumn& column);

  struct Conversion {
    std::string value;  ///< it fails unless the value fits
    std::string fits = "true";
    std::string text = "NULL";  ///< as the file has it
  };
  /// In SQL, over the layout's reader.
  Conversion conversion(const Layout& layout, const LoadColumn& column) const;
  /// What to say of a value that does not fit.
  static std::string misfit(const LoadColumn& column, const std::optional<std::string>& text);

 private:
  LoadColumns(const Readers& readers, std::span<const Layout> layouts) : readers_(readers), layouts_(layouts) {}

  Result<void> add(const FileCell& cell, const sql::Load& load, const iceberg::Schema* table);
  Result<void> prepare_survey(LoadColumn& column) const;
  std::string text_of(const FileCell& cell) const;
  void note_number(const LoadColumn& column, const Reading& reading);
  void note_text(const LoadColumn& column);
  Result<void> check_header(const Layout& layout) const;

  const Readers& readers_;
  std::span<const Layout> layouts_;
};

/// The reader of a file's rows, for a FROM.
std::string rows_of(const Layout& layout, Extent extent);

}  // namespace carbon::engine::duck
