#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/multi_file/multi_file_reader.hpp>

#include "engine/duckdb/scan/source.h"

/// How a file's columns become a table's.
namespace carbon::engine::duck {

using ColumnDefinitions = duckdb::vector<duckdb::MultiFileColumnDefinition>;

/// The columns that a table has beside its own. The last two are only in format 3.
inline constexpr duckdb::column_t file_column = duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILENAME;
inline constexpr duckdb::column_t position_column = duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER;
inline constexpr duckdb::column_t file_number_column = file_column + 100;  ///< see Source::note_opened()
inline constexpr duckdb::column_t row_id_column = file_column + 101;
inline constexpr duckdb::column_t last_updated_column = file_column + 102;
/// What a masked column stores, for an update to keep.
constexpr duckdb::column_t unmasked_column(duckdb::idx_t place) { return file_column + 1000 + place; }
/// Under a screen a statement can name none, since positions count hidden rows and paths have their values.
duckdb::virtual_column_map_t hidden_columns(const Source& source);

std::vector<iceberg::Field> position_delete_fields();
/// As a data file stores them.
iceberg::Field row_id_field();
iceberg::Field last_updated_field();

/// Adds whole columns until `fields` has all these ids. One that has been dropped comes from an older schema.
void add_columns_for(std::vector<iceberg::Field>& fields, std::span<const std::int32_t> ids, const Source& source);

/// What the file lacks takes its identity partition's value, or else its initial default, or null. Without a file, just
/// the names and types.
ColumnDefinitions definitions_of(std::span<const iceberg::Field> fields, const Source& source,
                                 const iceberg::TableFile* file);

/// Gives ids to a file's columns if they have none, by the table's name mapping. Raises if there is none.
void identify(ColumnDefinitions& columns, const Source& source, std::string_view path);

}  // namespace carbon::engine::duck
