#include "engine/duckdb/write/defaults.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/extension_type_info.hpp>
#include <duckdb/common/vector/struct_vector.hpp>
#include <duckdb/function/cast/bound_cast_data.hpp>
#include <duckdb/function/cast/cast_function_set.hpp>

#include "engine/duckdb/types.h"

namespace carbon::engine::duck {
namespace {

using duckdb::LogicalType;
using duckdb::StructBoundCastData;

/// Without an alias, DuckDB takes a type with defaults for the same as one without.
constexpr const char* with_defaults = "STRUCT";

bool cast_and_fill(duckdb::Vector& source, duckdb::Vector& result, duckdb::idx_t count,
                   duckdb::CastParameters& parameters) {
  const bool converted = StructBoundCastData::StructToStructCast(source, result, count, parameters);
  const auto& cast = parameters.cast_data->Cast<StructBoundCastData>();
  const auto& defaults = cast.target.GetExtensionInfo()->modifiers;
  for (const duckdb::idx_t absent : cast.target_null_indexes) {
    duckdb::Vector& field = duckdb::StructVector::GetEntries(result)[absent];
    field.Reference(defaults[absent].value.DefaultCastAs(field.GetType()), duckdb::count_t(count));
    field.Flatten();
    // DuckDB wants the fields of a null struct to be null.
    for (duckdb::idx_t row = 0; row < count; ++row) {
      if (duckdb::FlatVector::IsNull(result, row)) duckdb::FlatVector::SetNull(field, row, true);
    }
  }
  return converted;
}

duckdb::BoundCastInfo bind_cast(duckdb::BindCastInput& input, const LogicalType& source, const LogicalType& target) {
  return {cast_and_fill, StructBoundCastData::BindStructToStructCast(input, source, target),
          StructBoundCastData::InitStructCastLocalState};
}

}  // namespace

LogicalType type_with_defaults(duckdb::DatabaseInstance& database, const iceberg::Type& type) {
  const auto inner = [&](std::size_t place) { return type_with_defaults(database, type.fields[place].type); };
  if (type.kind == iceberg::TypeKind::list) return LogicalType::LIST(inner(0));
  if (type.kind == iceberg::TypeKind::map) return LogicalType::MAP(inner(0), inner(1));
  if (type.kind != iceberg::TypeKind::structure) return duckdb_type(type);
  duckdb::child_list_t<LogicalType> fields;
  for (const iceberg::Field& field : type.fields)
    fields.emplace_back(field.name, type_with_defaults(database, field.type));
  LogicalType structure = LogicalType::STRUCT(std::move(fields));
  if (std::ranges::none_of(type.fields, [](const auto& field) { return field.write_default.has_value(); }))
    return structure;
  auto defaults = duckdb::make_uniq<duckdb::ExtensionTypeInfo>();
  for (const iceberg::Field& field : type.fields)
    defaults->modifiers.emplace_back(duckdb_default(field.type, field.write_default));
  structure = structure.WithAlias(with_defaults).WithExtensionInfo(std::move(defaults));
  const LogicalType any_struct = LogicalType::STRUCT({{"any", LogicalType::ANY}});
  duckdb::CastFunctionSet::Get(database).RegisterCastFunction(any_struct, structure, bind_cast);
  return structure;
}

}  // namespace carbon::engine::duck
