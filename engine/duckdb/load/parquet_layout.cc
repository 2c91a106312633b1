#include "engine/duckdb/load/layout.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/text.h"

namespace carbon::engine::duck {
namespace {

// DuckDB cuts an INT96 time to microseconds, or reads nanoseconds and makes far years infinite. Only as a struct of a
// day and a time does it give all of one.
constexpr std::string_view parquet_options = ", hive_partitioning = false)";
constexpr std::string_view exact_parquet_options = ", hive_partitioning = false, int96_as = 'struct')";

Result<std::vector<FileCell>> parquet_cells(const Readers& readers, const Layout& layout) {
  CARBON_ASSIGN(const auto rows,
                readers.connection.query(concat("FROM ", layout.reader(quoted_text(layout.path)), " LIMIT 0"), {},
                                         Connection::Streamed::no));
  std::vector<FileCell> cells;
  cells.reserve(rows->names.size());
  for (const auto& [name, type] : std::views::zip(rows->names, rows->types))
    cells.push_back({.name = name, .sql = "f." + quoted_name(name), .type = type, .source = json::Value(name)});
  return cells;
}

/// The value with each INT96 in it as a time, or as its text. `usual` is its type when those are read as times.
FileCell with_int96_joined(FileCell cell, const duckdb::LogicalType& usual, bool as_text) {
  using duckdb::LogicalType;
  using duckdb::StructType;
  if (cell.type == usual) return cell;
  const std::string value = concat("(", cell.sql, ")");
  if (usual.id() == duckdb::LogicalTypeId::TIMESTAMP) {
    cell.sql = as_text ? fmt::format("{0}.date || ' ' || {0}.time", value)
                       : fmt::format("{0}.date + CAST({0}.time AS TIME)", value);
    cell.type = as_text ? LogicalType(LogicalType::VARCHAR) : usual;
  } else if (usual.id() == duckdb::LogicalTypeId::STRUCT) {
    std::vector<std::string> values;
    duckdb::child_list_t<LogicalType> types;
    for (const auto& [field, other] :
         std::views::zip(StructType::GetChildTypes(cell.type), StructType::GetChildTypes(usual))) {
      const std::string name = quoted_name(field.first.GetIdentifierName());
      const FileCell part =
          with_int96_joined({.sql = concat(value, ".", name), .type = field.second}, other.second, as_text);
      values.push_back(concat(name, " := ", part.sql));
      types.emplace_back(field.first, part.type);
    }
    cell.sql = concat("CASE WHEN ", value, " IS NOT NULL THEN struct_pack(", join(values, ", "), ") END");
    cell.type = LogicalType::STRUCT(std::move(types));
  } else {
    const FileCell item = with_int96_joined({.sql = "item", .type = duckdb::ListType::GetChildType(cell.type)},
                                            duckdb::ListType::GetChildType(usual), as_text);
    const bool is_map = usual.id() == duckdb::LogicalTypeId::MAP;
    cell.sql = is_map ? concat("map_from_entries(list_transform(map_entries", value, ", lambda item: ", item.sql, "))")
                      : concat("list_transform(", value, ", lambda item: ", item.sql, ")");
    cell.type = is_map ? LogicalType::MAP(item.type) : LogicalType::LIST(item.type);
  }
  return cell;
}

/// Makes text of each column with an INT96 time that is finer than a microsecond. Spark, which writes most such
/// columns, has no finer times, so its files need no look.
Result<void> keep_int96_exact(const Readers& readers, Layout& layout) {
  CARBON_ASSIGN(const auto doubtful,
                readers.rows(fmt::format("FROM parquet_schema({0}) WHERE type = 'INT96' AND NOT EXISTS (FROM "
                                         "parquet_kv_metadata({0}) WHERE key = 'org.apache.spark.version') LIMIT 1",
                                         quoted_text(layout.path))));
  if (doubtful.empty()) return {};
  Layout exact = layout;
  exact.after_paths = exact_parquet_options;
  CARBON_ASSIGN(exact.cells, parquet_cells(readers, exact));
  std::vector<std::string> tests;
  tests.reserve(exact.cells.size());
  for (const auto& [cell, usual] : std::views::zip(exact.cells, layout.cells)) {
    tests.push_back(cell.type == usual.type
                        ? "false"
                        : concat("bool_or(regexp_matches(CAST(", cell.sql, " AS VARCHAR), ':[0-9]{2}[.][0-9]{7}'))"));
  }
  CARBON_ASSIGN(const auto found,
                readers.rows(concat("SELECT ", join(tests, ", "), " FROM ", exact.reader(quoted_text(exact.path)))));
  if (!std::ranges::contains(found.at(0), "true")) return {};
  for (auto&& [cell, usual, is_fine] : std::views::zip(exact.cells, layout.cells, found[0])) {
    cell = with_int96_joined(std::move(cell), usual.type, is_fine == "true");
    if (is_fine != "true") continue;
    exact.notes.push_back(
        concat("The column ", cell.name, " has times finer than a microsecond, so it is read as text"));
    exact.spark_cannot = concat("keep the nanoseconds in the column ", cell.name, " of ", layout.input->file.name);
  }
  layout = std::move(exact);
  return {};
}

}  // namespace

Result<void> lay_out_parquet(const Readers& readers, Layout& layout) {
  if (!layout.decoding.compression.empty())
    return bad_request("Parquet is compressed inside, so unpack this file first");
  layout.decoding = {};
  layout.path = readers.inputs.add({layout.input});
  layout.before_paths = "read_parquet(";
  layout.after_paths = parquet_options;
  layout.row_text = "CAST(to_json(f) AS VARCHAR)";
  CARBON_ASSIGN(const auto fields, readers.rows(concat("SELECT name, precision > 38 FROM parquet_schema(",
                                                       quoted_text(layout.path), ")")));
  std::set<std::string> names;
  for (const Readers::Texts& field : fields) {
    const std::string& name = *names.insert(field[0].value_or("")).first;
    // DuckDB would read such a column as doubles.
    if (field[1] == "true")
      return bad_request("Its column {} is a decimal of more than 38 digits, which Iceberg cannot hold", name);
  }
  CARBON_ASSIGN(layout.cells, parquet_cells(readers, layout));
  for (const FileCell& cell : layout.cells) {
    if (!names.contains(cell.name))
      layout.notes.push_back("A column has no name, or an earlier one's in some letter case, so it is called " +
                             cell.name);
  }
  CARBON_TRY(keep_int96_exact(readers, layout));
  for (FileCell& cell : layout.cells) {
    if (cell.type != duckdb::LogicalType::JSON() && cell.type.id() != duckdb::LogicalTypeId::SQLNULL) continue;
    cell.sql = concat("CAST(", cell.sql, " AS VARCHAR)");
    cell.type = duckdb::LogicalType::VARCHAR;
  }
  return {};
}

}  // namespace carbon::engine::duck
