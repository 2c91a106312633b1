#include "engine/duckdb/types.h"

#include <duckdb/common/types/geometry_crs.hpp>
#include <duckdb/common/types/uuid.hpp>

#include <set>

#include "base/text.h"
#include "engine/duckdb/raise.h"
#include "iceberg/scan/value_json.h"

namespace carbon::engine::duck {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using iceberg::Int128;
using iceberg::TypeKind;

/// The first of a kind is what it is read as, and the first of an id what it is stored as.
constexpr auto plain_types = std::to_array<std::pair<TypeKind, LogicalTypeId>>({
    {TypeKind::boolean, LogicalTypeId::BOOLEAN},
    {TypeKind::int32, LogicalTypeId::INTEGER},
    {TypeKind::int32, LogicalTypeId::TINYINT},
    {TypeKind::int32, LogicalTypeId::SMALLINT},
    {TypeKind::int32, LogicalTypeId::UTINYINT},
    {TypeKind::int32, LogicalTypeId::USMALLINT},
    {TypeKind::int32, LogicalTypeId::SQLNULL},
    {TypeKind::int64, LogicalTypeId::BIGINT},
    {TypeKind::int64, LogicalTypeId::UINTEGER},
    {TypeKind::float32, LogicalTypeId::FLOAT},
    {TypeKind::float64, LogicalTypeId::DOUBLE},
    {TypeKind::date, LogicalTypeId::DATE},
    {TypeKind::time, LogicalTypeId::TIME},
    {TypeKind::timestamp, LogicalTypeId::TIMESTAMP},
    {TypeKind::timestamp, LogicalTypeId::TIMESTAMP_SEC},
    {TypeKind::timestamp, LogicalTypeId::TIMESTAMP_MS},
    {TypeKind::timestamptz, LogicalTypeId::TIMESTAMP_TZ},
    {TypeKind::timestamp_ns, LogicalTypeId::TIMESTAMP_NS},
    {TypeKind::timestamptz_ns, LogicalTypeId::TIMESTAMP_TZ_NS},
    {TypeKind::string, LogicalTypeId::VARCHAR},
    {TypeKind::string, LogicalTypeId::ENUM},
    {TypeKind::uuid, LogicalTypeId::UUID},
    {TypeKind::binary, LogicalTypeId::BLOB},
    {TypeKind::fixed, LogicalTypeId::BLOB},
    {TypeKind::unknown, LogicalTypeId::SQLNULL},
});

Int128 joined(duckdb::hugeint_t number) { return (Int128{number.upper} * (Int128{1} << 64U)) + number.lower; }
duckdb::hugeint_t halves_of(Int128 number) {
  return {static_cast<std::int64_t>(number >> 64U), static_cast<std::uint64_t>(number)};
}

iceberg::Type iceberg_type(std::string_view column, const LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::DECIMAL:
      return {TypeKind::decimal, duckdb::DecimalType::GetWidth(type), duckdb::DecimalType::GetScale(type)};
    case LogicalTypeId::UBIGINT: return {TypeKind::decimal, 20};
    case LogicalTypeId::HUGEINT:
    case LogicalTypeId::UHUGEINT: return {TypeKind::decimal, 38};
    case LogicalTypeId::VARIANT: return {TypeKind::variant};
    case LogicalTypeId::GEOMETRY:
      return {.kind = TypeKind::geometry,
              .crs = duckdb::GeoType::HasCRS(type) ? duckdb::GeoType::GetCRS(type).GetDefinition() : ""};
    case LogicalTypeId::ARRAY:
      return {.kind = TypeKind::list, .fields = {iceberg_field("element", duckdb::ArrayType::GetChildType(type))}};
    case LogicalTypeId::LIST:
      return {.kind = TypeKind::list, .fields = {iceberg_field("element", duckdb::ListType::GetChildType(type))}};
    case LogicalTypeId::MAP: {
      iceberg::Type map{.kind = TypeKind::map,
                        .fields = {iceberg_field("key", duckdb::MapType::KeyType(type)),
                                   iceberg_field("value", duckdb::MapType::ValueType(type))}};
      map.fields.front().required = true;
      return map;
    }
    case LogicalTypeId::STRUCT: {
      iceberg::Type structure{TypeKind::structure};
      for (const auto& [name, inner] : duckdb::StructType::GetChildTypes(type))
        structure.fields.push_back(iceberg_field(name.GetIdentifierName(), inner));
      return structure;
    }
    default: break;
  }
  const auto* found = std::ranges::find(plain_types, type.id(), [](const auto& pair) { return pair.second; });
  if (found != plain_types.end()) return {found->first};
  raise(bad_request("Iceberg has no type for {}, which is {}; cast it to another", column, type.ToString()));
}

}  // namespace

void check_names_differ(std::span<const iceberg::Field> fields) {
  std::set<std::string> seen;
  for (const iceberg::Field& field : fields) {
    if (seen.insert(to_lower(field.name)).second) continue;
    raise(bad_request("DuckDB cannot tell the column {} from the same name in another letter case; rename one",
                      field.name));
  }
}

LogicalType duckdb_type(const iceberg::Type& type) {
  switch (type.kind) {
    case TypeKind::decimal:
      return LogicalType::DECIMAL(static_cast<std::uint8_t>(type.precision), static_cast<std::uint8_t>(type.scale));
    case TypeKind::variant: return LogicalType::VARIANT();
    case TypeKind::geometry:
    case TypeKind::geography: return type.crs.empty() ? LogicalType::GEOMETRY() : LogicalType::GEOMETRY(type.crs);
    case TypeKind::list: return LogicalType::LIST(duckdb_type(type.fields[0].type));
    case TypeKind::map: return LogicalType::MAP(duckdb_type(type.fields[0].type), duckdb_type(type.fields[1].type));
    case TypeKind::structure: {
      check_names_differ(type.fields);
      duckdb::child_list_t<LogicalType> fields;
      for (const iceberg::Field& field : type.fields) fields.emplace_back(field.name, duckdb_type(field.type));
      return LogicalType::STRUCT(std::move(fields));
    }
    default: return std::ranges::find(plain_types, type.kind, [](const auto& pair) { return pair.first; })->second;
  }
}

iceberg::Field iceberg_field(std::string name, const LogicalType& type) {
  iceberg::Type stored = iceberg_type(name, type);
  return {.name = std::move(name), .type = std::move(stored)};
}

duckdb::Value duckdb_value(const iceberg::Type& type, const iceberg::Value& value) {
  const LogicalType wanted = duckdb_type(type);
  if (value.is_null()) return duckdb::Value(wanted);
  switch (type.kind) {
    case TypeKind::boolean: return duckdb::Value::BOOLEAN(value.integer() != 0);
    case TypeKind::float32: return duckdb::Value::FLOAT(static_cast<float>(value.real()));
    case TypeKind::float64: return duckdb::Value::DOUBLE(value.real());
    case TypeKind::string: return {value.bytes()};
    case TypeKind::binary:
    case TypeKind::fixed: return duckdb::Value::BLOB_RAW(value.bytes());
    case TypeKind::uuid:
      return duckdb::Value::UUID(duckdb::BaseUUID::FromBlob(duckdb::const_data_ptr_cast(value.bytes().data())));
    default: break;
  }
  // All others are integers inside DuckDB too, and little-endian ones.
  duckdb::hugeint_t digits = halves_of(value.integer());
  return duckdb::Vector(wanted, duckdb::data_ptr_cast(&digits), 1).GetValue(0);
}

duckdb::Value duckdb_default(const iceberg::Type& type, const std::optional<std::string>& json) {
  if (!json) return duckdb::Value(duckdb_type(type));
  return duckdb_value(type, or_raise(iceberg::parse_literal(type, or_raise(json::parse_stored(*json)))).value);
}

IcebergValues::IcebergValues(const duckdb::Vector& vector) : type_(vector.GetType()) {
  vector.ToUnifiedFormat(values_);
}

iceberg::Value IcebergValues::operator[](duckdb::idx_t row) const {
  const duckdb::idx_t at = values_.sel->get_index(row);
  if (!values_.validity.RowIsValid(at)) return {};
  switch (type_.InternalType()) {
    case duckdb::PhysicalType::BOOL: return Int128{values_.GetData<bool>()[at] ? 1 : 0};
    case duckdb::PhysicalType::INT16: return Int128{values_.GetData<std::int16_t>()[at]};
    case duckdb::PhysicalType::INT32: return Int128{values_.GetData<std::int32_t>()[at]};
    case duckdb::PhysicalType::INT64: return Int128{values_.GetData<std::int64_t>()[at]};
    case duckdb::PhysicalType::FLOAT: return static_cast<double>(values_.GetData<float>()[at]);
    case duckdb::PhysicalType::DOUBLE: return values_.GetData<double>()[at];
    case duckdb::PhysicalType::VARCHAR: return values_.GetData<duckdb::string_t>()[at].GetString();
    default: break;
  }
  const duckdb::hugeint_t number = values_.GetData<duckdb::hugeint_t>()[at];
  if (type_.id() != LogicalTypeId::UUID) return joined(number);
  std::string bytes(16, '\0');
  duckdb::BaseUUID::ToBlob(number, duckdb::data_ptr_cast(bytes.data()));
  return bytes;
}

iceberg::Value iceberg_value(const duckdb::Value& value) {
  const duckdb::Vector one(value, duckdb::count_t(1));
  return IcebergValues(one)[0];
}

}  // namespace carbon::engine::duck
