#include "connections/column_types.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"

namespace carbon::connections {
namespace {

constexpr std::int64_t open_scale = 18;

/// `modifier` is PostgreSQL's packing of a precision and a scale, or -1.
void read_as_numeric(Column& column, std::int64_t modifier, bool is_open_one_text) {
  column.has_no_precision = modifier < 0;
  if (column.has_no_precision) {
    column.precision = max_precision;
    column.scale = open_scale;
    column.type = is_open_one_text ? Type::string : Type::decimal;
    return;
  }
  // The scale is a signed number of eleven bits. It may be below zero, or above the precision.
  const std::int64_t scale = ((modifier - 4 + 1024) % 2048) - 1024;
  column.scale = std::max<std::int64_t>(scale, 0);
  column.precision = std::max<std::int64_t>(((modifier - 4) / 65536) - scale, 0) + column.scale;
  column.type = column.precision > max_precision ? Type::string : Type::decimal;
}

Type mysql_type_of(const std::string& base, const Column& column) {
  static const std::map<std::string_view, Type> types{{"tinyint", Type::int16},
                                                      {"year", Type::int16},
                                                      {"smallint", Type::int32},
                                                      {"mediumint", Type::int32},
                                                      {"int", Type::int32},
                                                      {"bigint", Type::int64},
                                                      {"float", Type::float32},
                                                      {"double", Type::float64},
                                                      {"date", Type::date},
                                                      {"timestamp", Type::timestamp},
                                                      {"datetime", Type::timestamp_ntz},
                                                      {"enum", Type::string},
                                                      {"set", Type::string},
                                                      {"json", Type::string},
                                                      {"time", Type::string},
                                                      {"inet4", Type::string},
                                                      {"inet6", Type::string},
                                                      {"uuid", Type::string}};
  const bool is_unsigned = column.origin_type.contains("unsigned");
  if (base == "bit") return column.precision == 1 ? Type::boolean : Type::decimal;
  if (base == "decimal") return column.precision <= max_precision ? Type::decimal : Type::string;
  if (is_unsigned && (base == "int" || base == "bigint")) return base == "int" ? Type::int64 : Type::decimal;
  if (base.ends_with("char") || base.ends_with("text")) return Type::string;
  if (base.ends_with("binary") || base.ends_with("blob")) return Type::binary;
  return types.contains(base) ? types.at(base) : Type::unsupported;
}

/// The column's text as UTF-8, or bytes that are not UTF-8 if Unicode lacks one of its characters.
std::string utf8_sql(const std::string& name, std::string_view character_set) {
  if (character_set == "binary") return concat("CAST(", name, " AS BINARY)");
  std::string converted = concat("CONVERT(", name, " USING utf8mb4)");
  if (character_set.empty() || character_set.starts_with("utf8") || character_set == "latin1") return converted;
  // The conversion writes a question mark for such a character, and gives no error.
  return fmt::format(
      "IF({0} IS NULL OR char_length(replace({0}, '?', '')) = char_length(replace({1}, '?', '')),"
      " CAST({1} AS BINARY), x'ff')",
      name, converted);
}

}  // namespace

void choose_postgres_type(Column& column, const std::string& base, std::int64_t modifier, const Settings& settings,
                          bool is_utf8_there) {
  static const std::map<std::string_view, Type> types{{"bool", Type::boolean},
                                                      {"int2", Type::int16},
                                                      {"int4", Type::int32},
                                                      {"int8", Type::int64},
                                                      {"float4", Type::float32},
                                                      {"float8", Type::float64},
                                                      {"date", Type::date},
                                                      {"timestamptz", Type::timestamp},
                                                      {"timestamp", Type::timestamp_ntz},
                                                      {"bytea", Type::binary}};
  constexpr auto texts =
      std::to_array<std::string_view>({"array", "bpchar", "cidr", "citext", "enum", "inet", "interval", "json", "jsonb",
                                       "macaddr", "name", "text", "time", "timetz", "uuid", "varchar", "xml"});
  const std::string name = column.value;
  if (const auto found = types.find(base); found != types.end()) column.type = found->second;
  if (std::ranges::contains(texts, base)) column.type = Type::string;
  if (base == "numeric") read_as_numeric(column, modifier, settings.numeric_as_string);
  if (column.type == Type::string) {
    column.value = base == "array" ? concat("to_json(", name, ")::text") : name + "::text";
    // The cast would add a mask to a plain address.
    if (base == "inet") column.value = concat("abbrev(", name, ")");
    if (!is_utf8_there) return;
    column.is_uuid = base == "uuid";
    column.ordered = column.value + " COLLATE \"C\"";
    column.equated = base == "text" || base == "varchar" || column.is_uuid ? name : column.value;
    return;
  }
  if (column.type != Type::float32) column.equated = column.ordered = column.value;
  if (column.type == Type::boolean) column.value += "::int";
  if (column.type == Type::timestamp) column.value += " AT TIME ZONE 'UTC'";
  column.is_hex = column.type == Type::binary;
  if (column.is_hex) column.value = concat("encode(", name, ", 'hex')");
}

void choose_mysql_type(Column& column, const std::string& base, const std::string& character_set) {
  const std::string name = column.value;
  column.type = mysql_type_of(base, column);
  if (base == "bit" || base == "bigint") column.precision = 20;
  if (base == "bit" || base == "year") column.value = concat("CAST(", name, " AS UNSIGNED)");
  // By itself, a float is sent with six digits.
  if (base == "float" || base == "double") column.value = concat("(", name, " + 0e0)");
  if (column.type != Type::float32) column.equated = column.ordered = column.value;
  if (column.type != Type::string) return;
  column.value = utf8_sql(name, character_set);
  column.ordered = concat("CAST(", column.value, " AS BINARY)");
  const bool is_plain = character_set == "utf8mb4" && (base.ends_with("char") || base.ends_with("text"));
  column.equated = is_plain ? name : column.ordered;
}

}  // namespace carbon::connections
