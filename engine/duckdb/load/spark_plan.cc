#include "engine/duckdb/load/spark_plan.h"

#include "sql/dialect.h"

namespace carbon::engine::duck {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

/// Nothing if Spark has none.
std::optional<std::string> spark_type(const LogicalType& type) {
  using enum LogicalTypeId;
  std::vector<std::string> parts;
  const auto add = [&](const std::string& before, const LogicalType& inner) {
    const std::optional<std::string> part = spark_type(inner);
    parts.push_back(before + part.value_or(""));
    return part.has_value();
  };
  switch (type.id()) {
    case BOOLEAN:
    case TINYINT:
    case SMALLINT:
    case INTEGER:
    case BIGINT:
    case FLOAT:
    case DOUBLE:
    case DECIMAL:
    case DATE: return type.ToString();
    case VARCHAR: return "STRING";
    case BLOB: return "BINARY";
    case TIMESTAMP: return "TIMESTAMP_NTZ";
    case TIMESTAMP_TZ: return "TIMESTAMP_LTZ";
    case LIST:
      return add("", duckdb::ListType::GetChildType(type)) ? std::optional(concat("ARRAY<", parts[0], ">"))
                                                           : std::nullopt;
    case MAP:
      if (!add("", duckdb::MapType::KeyType(type)) || !add("", duckdb::MapType::ValueType(type))) return std::nullopt;
      return concat("MAP<", join(parts, ", "), ">");
    case STRUCT:
      for (const auto& [name, inner] : duckdb::StructType::GetChildTypes(type)) {
        if (!add(sql::spark_dialect.quoted(name.GetIdentifierName()) + ": ", inner)) return std::nullopt;
      }
      return concat("STRUCT<", join(parts, ", "), ">");
    default: return std::nullopt;
  }
}

/// What Spark's reader of Parquet does by itself, and without loss.
bool widens(const LogicalType& from, const LogicalType& to) {
  using enum LogicalTypeId;
  const bool is_small = from.id() == TINYINT || from.id() == SMALLINT || from.id() == INTEGER;
  return from == to || (is_small && (to.id() == INTEGER || to.id() == BIGINT)) ||
         (from.id() == FLOAT && to.id() == DOUBLE);
}

Failure not_on_spark(std::string_view what) {
  return bad_request("Spark cannot {}; `carbon load` of a file on your machine can", what);
}

Result<json::Object> column_for_spark(const Readers& readers, const LoadColumn& column) {
  const std::optional<std::string> type = spark_type(column.type);
  if (!type) return not_on_spark(concat("load the column ", column.name, " as ", column.type.ToString()));
  json::Object plan{{"name", column.name}, {"type", *type}};
  if (!column.reading) return plan;
  const Reading& reading = readers.inputs.readings[*column.reading];
  plan["reading"] = json::Object{{"type", spark_type(reading.type).value()},
                                 {"is_guess", reading.is_guess},
                                 {"is_bare", reading.is_bare},
                                 {"has_comma", reading.habit == Reading::Habit::decimal_comma},
                                 {"date_format", reading.date_format}};
  return plan;
}

Result<json::Object> file_for_spark(const Layout& layout, const LoadColumns& columns) {
  if (!layout.spark_cannot.empty()) return not_on_spark(layout.spark_cannot);
  json::Object plan = layout.for_spark;
  const sql::LoadFile& file = layout.input->file;
  json::Array sources;
  for (const LoadColumn& column : columns.all) {
    const FileCell* cell = LoadColumns::cell_of(layout, column);
    sources.push_back(cell != nullptr ? cell->source : json::Value());
    if (cell == nullptr || widens(cell->type, column.type)) continue;
    const bool is_typed = plan.at("format") == "parquet" && !cell->source.is_object();
    const bool is_read = cell->as_text.empty() ? column.reading.has_value()
                                               : column.type.IsNested() || column.type == LogicalType::VARCHAR;
    if (is_typed || !is_read)
      return not_on_spark(fmt::format("convert the column {} of {} from {} to {}", column.name, file.name,
                                      cell->type.ToString(), column.type.ToString()));
  }
  plan.insert({{"name", file.name},
               {"bytes", file.bytes},
               {"ticket", file.ticket},
               {"compression", layout.decoding.compression},
               {"encoding", layout.decoding.encoding},
               {"unifies_line_ends", layout.decoding.unifies_line_ends},
               {"first_line", layout.first_line},
               {"sources", sources}});
  return plan;
}

}  // namespace

Result<json::Object> plan_for_spark(const Readers& readers, std::span<const Layout> layouts, const LoadColumns& columns,
                                    bool appends) {
  json::Array planned_columns;
  for (const LoadColumn& column : columns.all) {
    if (appends && !column.is_in_table)
      return not_on_spark(
          concat("add the column ", column.name, " in the commit of its rows, so add it first with ALTER TABLE"));
    CARBON_ASSIGN(planned_columns.emplace_back(nullptr), column_for_spark(readers, column));
  }
  json::Array files;
  for (const Layout& layout : layouts) {
    CARBON_ASSIGN(files.emplace_back(nullptr), file_for_spark(layout, columns));
  }
  const sql::FormatOptions& options = readers.options;
  return json::Object{{"columns", planned_columns},
                      {"files", files},
                      {"escape", options.escape.value_or("\"")},
                      {"null", json::nullable(options.null)},
                      {"trim", options.trim == true}};
}

}  // namespace carbon::engine::duck
