#include "iceberg/write/partition.h"

#include <algorithm>

#include "iceberg/avro/decoder.h"
#include "iceberg/scan/transform_value.h"

namespace carbon::iceberg {
namespace {

bool is_held(const Type& type, const Value& value) {
  if (value.is_null()) return true;
  switch (type.kind) {
    case TypeKind::int32:
    case TypeKind::date: return value.integer() == static_cast<std::int32_t>(value.integer());
    case TypeKind::int64: return value.integer() == static_cast<std::int64_t>(value.integer());
    case TypeKind::fixed: return std::ssize(value.bytes()) == type.length;
    case TypeKind::decimal: {
      Int128 limit = 1;
      for (std::int32_t digit = 0; digit < type.precision; ++digit) limit *= 10;
      return -limit < value.integer() && value.integer() < limit;
    }
    default: return true;
  }
}

}  // namespace

bool is_writable(const Scan& scan, const PartitionSpec& spec) {
  return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
    return field.transform.kind == TransformKind::always_null ||
           (field.transform.kind != TransformKind::unknown && scan.columns.contains(field.source_id));
  });
}

Result<void> check_partition_value(const PartitionField& field, const Type& type, const Value& value) {
  if (is_held(type, value)) return {};
  return bad_request("A row's value for the partition field {} does not fit its type, {}", field.name, name_of(type));
}

Result<void> append_partition_field(std::string& partition, const PartitionField& field, const Type& source,
                                    const Value& value) {
  const Value result = apply(field.transform, source, value);
  if (result.is_null()) return {};
  const Type type = result_type(field.transform, source);
  CARBON_TRY(check_partition_value(field, type, result));
  avro::append_long(partition, field.id);
  // NaN has many forms, and is one partition.
  avro::append_bytes(partition,
                     encode_value(type, result.is_nan() ? std::numeric_limits<double>::quiet_NaN() : result));
  return {};
}

}  // namespace carbon::iceberg
