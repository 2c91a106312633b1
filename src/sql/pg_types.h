#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

/// PostgreSQL's types, as far as its wire protocol and `pg_catalog` have them here.
namespace carbon::sql {

/// Each has PostgreSQL's own number, which drivers have built in.
enum class Pg : std::int32_t {  // NOLINT(performance-enum-size): as on the wire, where it can be any number
  unspecified = 0,
  boolean = 16,
  bytea = 17,
  character = 18,
  name = 19,
  int8 = 20,
  int2 = 21,
  int4 = 23,
  regproc = 24,
  text = 25,
  oid = 26,
  json = 114,
  float4 = 700,
  float8 = 701,
  unknown = 705,
  bpchar = 1042,
  varchar = 1043,
  date = 1082,
  time = 1083,
  timestamp = 1114,
  timestamptz = 1184,
  interval = 1186,
  numeric = 1700,
  regclass = 2205,
  regtype = 2206,
  uuid = 2950,
  jsonb = 3802,
};

struct PgType {
  Pg id;
  std::int32_t array;  ///< the number of the type of its arrays
  std::string_view name;
  std::string_view sql_name;
  std::int16_t bytes;  ///< -1 if they vary
  char category;
  std::string_view on_duckdb;  ///< the type that holds its values
  std::string_view on_spark;
};

inline constexpr auto pg_types = std::to_array<PgType>({
    {Pg::boolean, 1000, "bool", "boolean", 1, 'B', "BOOLEAN", "BOOLEAN"},
    {Pg::bytea, 1001, "bytea", "bytea", -1, 'U', "BLOB", "BINARY"},
    {Pg::int8, 1016, "int8", "bigint", 8, 'N', "BIGINT", "BIGINT"},
    {Pg::int2, 1005, "int2", "smallint", 2, 'N', "SMALLINT", "SMALLINT"},
    {Pg::int4, 1007, "int4", "integer", 4, 'N', "INTEGER", "INT"},
    {Pg::text, 1009, "text", "text", -1, 'S', "VARCHAR", "STRING"},
    {Pg::json, 199, "json", "json", -1, 'U', "JSON", "STRING"},
    {Pg::float4, 1021, "float4", "real", 4, 'N', "FLOAT", "FLOAT"},
    {Pg::float8, 1022, "float8", "double precision", 8, 'N', "DOUBLE", "DOUBLE"},
    {Pg::date, 1182, "date", "date", 4, 'D', "DATE", "DATE"},
    {Pg::time, 1183, "time", "time without time zone", 8, 'D', "TIME", "STRING"},
    {Pg::timestamp, 1115, "timestamp", "timestamp without time zone", 8, 'D', "TIMESTAMP", "TIMESTAMP_NTZ"},
    {Pg::timestamptz, 1185, "timestamptz", "timestamp with time zone", 8, 'D', "TIMESTAMP WITH TIME ZONE", "TIMESTAMP"},
    {Pg::interval, 1187, "interval", "interval", 16, 'T', "INTERVAL", "STRING"},
    {Pg::numeric, 1231, "numeric", "numeric", -1, 'N', "DECIMAL", "DECIMAL"},
    {Pg::uuid, 2951, "uuid", "uuid", 16, 'U', "UUID", "STRING"},
    // No table's column has one of the rest.
    {Pg::character, 1002, "char", "\"char\"", 1, 'Z', "VARCHAR", "STRING"},
    {Pg::name, 1003, "name", "name", 64, 'S', "VARCHAR", "STRING"},
    {Pg::regproc, 1008, "regproc", "regproc", 4, 'N', "VARCHAR", "STRING"},
    {Pg::oid, 1028, "oid", "oid", 4, 'N', "UINTEGER", "BIGINT"},
    {Pg::bpchar, 1014, "bpchar", "character", -1, 'S', "VARCHAR", "STRING"},
    {Pg::varchar, 1015, "varchar", "character varying", -1, 'S', "VARCHAR", "STRING"},
    {Pg::regclass, 2210, "regclass", "regclass", 4, 'N', "VARCHAR", "STRING"},
    {Pg::regtype, 2211, "regtype", "regtype", 4, 'N', "VARCHAR", "STRING"},
    {Pg::jsonb, 3807, "jsonb", "jsonb", -1, 'U', "JSON", "STRING"},
});

/// The type of that number, or of the items of an array of that number; null if there is none.
constexpr const PgType* pg_type(std::int32_t number) {
  for (const PgType& type : pg_types) {
    if (std::to_underlying(type.id) == number || type.array == number) return &type;
  }
  return nullptr;
}

struct PgColumn {
  std::string name;
  std::int32_t type = 0;
  std::int32_t modifier = -1;  ///< holds a numeric's precision and scale
};

/// PostgreSQL counts from the year 2000.
inline constexpr std::int32_t pg_epoch_days = 10'957;
inline constexpr std::int64_t day_micros = 86'400'000'000;

/// With its highest byte first.
template <std::integral Number>
void append_big_endian(std::string& out, Number number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(
      std::endian::native == std::endian::big ? number : std::byteswap(number));
  out.append(bytes.data(), bytes.size());
}

/// Fills in the four bytes at `at` with the number of all that follow them, and `more`.
inline void patch_length(std::string& out, std::size_t at, std::size_t more = 0) {
  const std::size_t length = out.size() - at - 4 + more;
  for (std::size_t byte = 0; byte < 4; ++byte) out[at + byte] = static_cast<char>(length >> (24 - (8 * byte)));
}

}  // namespace carbon::sql
