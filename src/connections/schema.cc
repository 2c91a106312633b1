#include "connections/schema.h"

#include <algorithm>

#include "access/fit.h"
#include "base/crypto.h"
#include "base/encoding.h"

namespace carbon::connections {
namespace {

iceberg::Type iceberg_type(const Column& column) {
  using iceberg::TypeKind;
  switch (column.type) {
    case Type::boolean: return {TypeKind::boolean};
    case Type::int16:
    case Type::int32: return {TypeKind::int32};
    case Type::int64: return {TypeKind::int64};
    case Type::float32: return {TypeKind::float32};
    case Type::float64: return {TypeKind::float64};
    case Type::decimal:
      return {TypeKind::decimal, static_cast<std::int32_t>(column.precision), static_cast<std::int32_t>(column.scale)};
    case Type::date: return {TypeKind::date};
    case Type::timestamp: return {TypeKind::timestamptz};
    case Type::timestamp_ntz: return {TypeKind::timestamp};
    case Type::binary: return {TypeKind::binary};
    default: return {TypeKind::string};
  }
}

}  // namespace

std::int32_t field_id_of(std::string_view column) {
  constexpr int highest = 2'000'000'000;
  return static_cast<std::int32_t>(std::stoull(to_hex(crypto::sha256(column).substr(0, 6)), nullptr, 16) % highest) + 1;
}

iceberg::Schema schema_of(const Shape& shape) {
  iceberg::Schema schema;
  for (const Column& column : shape.columns)
    schema.fields.push_back({.id = field_id_of(column.name), .name = column.name, .type = iceberg_type(column)});
  return schema;
}

Result<void> check_has_columns(const iceberg::Schema& schema, const access::Policy& policy) {
  const std::set<std::int32_t> used = policy.fields();
  for (const auto& [id, name] : policy.foreign_columns) {
    if (used.contains(id) && !std::ranges::contains(schema.fields, id, &iceberg::Field::id))
      return bad_request("The table has no column {}", name);
  }
  return {};
}

Result<void> check_fit(access::Restriction restriction, const Shape& shape) {
  for (access::Restriction::Masked& masked : std::views::values(restriction.masks)) masked.lapses = false;
  for (const Column& column : shape.columns) {
    const auto masked = restriction.masks.find(field_id_of(column.name));
    if (column.type == Type::int16 && masked != restriction.masks.end() &&
        masked->second.mask < access::Mask::fixed_value)
      return bad_request("The mask {} is not for {}, which is a smallint", access::mask_names[masked->second.mask],
                         column.name);
  }
  const iceberg::Schema schema = schema_of(shape);
  for (const access::PolicyPtr& policy : restriction.policies) CARBON_TRY(check_has_columns(schema, *policy));
  CARBON_ASSIGN(const iceberg::SchemaIndex index, iceberg::SchemaIndex::of(schema));
  return access::check_fit(restriction, index);
}

}  // namespace carbon::connections
