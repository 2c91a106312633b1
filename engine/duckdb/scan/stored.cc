#include "engine/duckdb/scan/stored.h"

#include "base/text.h"
#include "engine/duckdb/raise.h"

namespace carbon::engine::duck {
namespace {

using duckdb::LogicalTypeId;
using duckdb::MultiFileColumnDefinition;
using iceberg::Field;
using iceberg::TypeKind;

const Field* field_for(const MultiFileColumnDefinition& column, const Source& source) {
  const auto found = source.whole.columns.find(column.GetIdentifierFieldId());
  return found != source.whole.columns.end() ? found->second : nullptr;
}

/// Visits those that the table has, or had.
void each_stored(const ColumnDefinitions& columns, const Source& source, const auto& visit) {
  for (const MultiFileColumnDefinition& column : columns) {
    if (const Field* field = field_for(column, source)) visit(column, *field);
    if (column.type.id() != LogicalTypeId::VARIANT) each_stored(column.children, source, visit);
  }
}

/// Null if it is not among them.
const ColumnDefinitions* stored_below(const Field& field, const ColumnDefinitions& stored) {
  const auto column = std::ranges::find(stored, field.id, &MultiFileColumnDefinition::GetIdentifierFieldId);
  if (column == stored.end()) return nullptr;
  return column->type.id() == LogicalTypeId::MAP ? &column->children.at(0).children : &column->children;
}

/// A number that does not fit fails in the cast itself.
bool casts_exactly(const duckdb::LogicalType& stored, const iceberg::Type& type) {
  const LogicalTypeId id = stored.id();
  if (id == LogicalTypeId::SQLNULL) return true;
  switch (type.kind) {
    case TypeKind::boolean: return id == LogicalTypeId::BOOLEAN;
    case TypeKind::int32:
    case TypeKind::int64: return stored.IsIntegral();
    case TypeKind::float32: return id == LogicalTypeId::FLOAT;
    case TypeKind::float64: return stored.IsFloating();
    case TypeKind::decimal:
      return id == LogicalTypeId::DECIMAL && std::cmp_less_equal(duckdb::DecimalType::GetScale(stored), type.scale);
    case TypeKind::date: return id == LogicalTypeId::DATE;
    case TypeKind::time: return id == LogicalTypeId::TIME || id == LogicalTypeId::TIME_TZ;
    case TypeKind::timestamp:
    case TypeKind::timestamptz:
    case TypeKind::timestamp_ns:
    case TypeKind::timestamptz_ns: return stored.IsTemporal();
    case TypeKind::string: return id == LogicalTypeId::VARCHAR;
    case TypeKind::uuid:
    case TypeKind::fixed:
    case TypeKind::binary: return id == LogicalTypeId::BLOB || id == LogicalTypeId::UUID;
    case TypeKind::structure: return id == LogicalTypeId::STRUCT;
    case TypeKind::list: return id == LogicalTypeId::LIST;
    case TypeKind::map: return id == LogicalTypeId::MAP;
    default: return true;
  }
}

}  // namespace

bool has_unmarked_text(const ColumnDefinitions& stored, const Source& source, std::string_view path) {
  std::set<TypeKind> in_bytes;
  each_stored(stored, source, [&](const MultiFileColumnDefinition& column, const Field& field) {
    if (column.type.id() == LogicalTypeId::BLOB) in_bytes.insert(field.type.kind);
  });
  if (!in_bytes.contains(TypeKind::string)) return false;
  if (in_bytes.size() == 1) return true;
  raise(unprocessable("{} cannot be read: it does not mark which of its columns of bytes are text", printable(path)));
}

void check_types(const ColumnDefinitions& stored, const Source& source, std::string_view path) {
  each_stored(stored, source, [&](const MultiFileColumnDefinition& column, const Field& field) {
    if (casts_exactly(column.type, field.type)) return;
    raise(unprocessable("{} cannot be read: it stores {} as {}, and the table's type is {}", printable(path),
                        field.name, column.type.ToString(), name_of(field.type)));
  });
}

bool lacks_a_field(const Field& field, const ColumnDefinitions& stored) {
  const ColumnDefinitions* below = field.type.is_nested() ? stored_below(field, stored) : nullptr;
  return below != nullptr && std::ranges::any_of(field.type.fields, [&](const Field& inner) {
           return stored_below(inner, *below) == nullptr || lacks_a_field(inner, *below);
         });
}

bool restore_a_field(Field& field, const ColumnDefinitions& stored, const Source& source) {
  const ColumnDefinitions* below = field.type.is_nested() ? stored_below(field, stored) : nullptr;
  if (below == nullptr) return false;
  const ColumnDefinitions& inner = *below;
  bool has_restored = false;
  for (Field& each : field.type.fields) has_restored = restore_a_field(each, inner, source) || has_restored;
  const auto is_kept = [&](const MultiFileColumnDefinition& each) {
    return std::ranges::contains(field.type.fields, each.GetIdentifierFieldId(), &Field::id);
  };
  if (field.type.kind != TypeKind::structure || std::ranges::any_of(inner, is_kept)) return has_restored;
  const auto dropped =
      std::ranges::find_if(inner, [&](const auto& each) { return field_for(each, source) != nullptr; });
  if (dropped == inner.end()) return false;
  field.type.fields.emplace_back(*field_for(*dropped, source)).name = "_carbon_dropped";
  return true;
}

}  // namespace carbon::engine::duck
