#include "sql/composer.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "iceberg/scan/value_json.h"
#include "sql/engines.h"
#include "state/names.h"

namespace carbon::sql {
namespace {

using iceberg::TypeKind;

std::string parameter_type(const iceberg::Type& type) {
  switch (type.kind) {
    case TypeKind::boolean: return "BOOLEAN";
    case TypeKind::int32:
    case TypeKind::int64: return "BIGINT";
    case TypeKind::float32: return "FLOAT";
    case TypeKind::float64: return "DOUBLE";
    case TypeKind::decimal: return fmt::format("DECIMAL(38,{})", type.scale);
    case TypeKind::date: return "DATE";
    case TypeKind::timestamp: return "TIMESTAMP_NTZ";
    case TypeKind::timestamptz: return "TIMESTAMP";
    default: return "STRING";
  }
}

}  // namespace

Result<Composer> Composer::of(const catalog::Tenant& tenant) {
  return engine_for(tenant).transform([](const Engine* engine) { return Composer(engine->dialect); });
}

std::string Composer::dotted(const catalog::Path& name) const {
  return join(std::vector(std::from_range, std::views::transform(name, std::bind_front(&Composer::quoted, this))), ".");
}

std::string Composer::table(const catalog::Tenant& tenant, ObjectId id) const {
  return concat(quoted(catalog::path_text(tenant.coordinates().opaque_namespace())), ".", tenancy::table_id_text(id));
}

Result<std::string> Composer::path_of(const iceberg::Schema& schema, const iceberg::SchemaIndex::Column& column) const {
  const auto& siblings = column.parent != nullptr ? column.parent->field->type.fields : schema.fields;
  const auto is_alike = [&](const iceberg::Field& other) {
    return equal_ignoring_case(other.name, column.field->name);
  };
  if (std::ranges::count_if(siblings, is_alike) > 1) {
    return unprocessable("Engines cannot tell the column {} from another of that name", column.field->name);
  }
  if (column.parent == nullptr) return quoted(column.field->name);
  CARBON_ASSIGN(const std::string above, path_of(schema, *column.parent));
  return concat(above, ".", quoted(column.field->name));
}

std::string Composer::parameter(const iceberg::Type& type, const iceberg::Value& value) {
  iceberg::JsonWriter out;
  write_value(out, type, value);
  std::string written = std::move(out).take();
  if (written.starts_with('"')) written = json::parse_stored(written).value().as_string();
  // In JSON it is a number out of range, which no parameter may be.
  if (is_floating(type.kind) && std::isinf(value.real())) written = value.real() < 0 ? "-Infinity" : "Infinity";
  if (values_ == Values::written_out) {
    std::string to = type.kind == TypeKind::timestamp ? dialect_.timestamp_type() : parameter_type(type);
    if (type.kind == TypeKind::timestamptz) to = dialect_.typeof_timestamptz();
    return concat("CAST(", dialect_.text(std::move(written)), " AS ", to, ")");
  }
  const std::string name = fmt::format("v{}", parameters_.size());
  parameters_.push_back({name, std::move(written), parameter_type(type)});
  return ':' + name;
}

}  // namespace carbon::sql
