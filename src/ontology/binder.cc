#include "ontology/binder.h"

#include "base/dotted.h"
#include "connections/tables.h"
#include "tables/authority.h"

namespace carbon::ontology {
namespace {

constexpr auto see = access::Privilege::table_read_properties;

Result<catalog::Columns> columns_at_origin(const catalog::View& view, const catalog::Path& coordinate) {
  CARBON_ASSIGN(const auto origin, connections::authorize(view, coordinate, see).and_then(connections::Origin::open));
  CARBON_ASSIGN(const connections::Shape shape, connections::read_shape(*origin, coordinate));
  catalog::Outline outline;
  std::vector<iceberg::Field>& fields = outline.schema.fields;
  for (const connections::Column& column : shape.columns) {
    CARBON_ASSIGN(iceberg::Type type,
                  iceberg::parse_type_name(iceberg_type_for(column.type_text()).value_or("unknown")));
    fields.push_back(
        {.id = static_cast<std::int32_t>(fields.size()) + 1, .name = column.name, .type = std::move(type)});
  }
  return catalog::Columns::of(std::move(outline));
}

}  // namespace

Result<Binder> Binder::of(const catalog::Context& context, std::string_view dotted_name) {
  CARBON_ASSIGN(const catalog::Path path, parse_dotted(dotted_name));
  CARBON_ASSIGN(const catalog::View before, context.view());
  Binder binder;
  binder.is_foreign_ = before.nearest_foreign(path) != nullptr;
  if (binder.is_foreign_) {
    if (path.size() != 3) return bad_request("A foreign table is named as CONNECTION.SCHEMA.TABLE");
    CARBON_TRY(connections::enroll(context, catalog::ObjectName::foreign(path), see));
    CARBON_ASSIGN(const catalog::View view, context.view());
    CARBON_ASSIGN(const catalog::ForeignPtr table, view.find_foreign(path, see));
    CARBON_ASSIGN(binder.columns_, columns_at_origin(view, path));
    binder.source_ = {table->id, dotted(path)};
    return binder;
  }
  const catalog::TableName name{{path.begin(), path.end() - 1}, path.back()};
  CARBON_TRY(catalog::look_upstream(context, catalog::Kind::table, name));
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const catalog::View::Found found, view.find_table(std::nullopt, name, see));
  if (found.table->kind == catalog::Kind::view) return bad_request("{} is a view; name a table", dotted_name);
  CARBON_ASSIGN(binder.columns_, catalog::Columns::of(context, *found.table));
  binder.source_ = {found.table->id, dotted(path)};
  return binder;
}

Result<Column> Binder::column(std::string_view name) const {
  CARBON_ASSIGN(const auto* found, columns_->named(name));
  const iceberg::Type& type = found->field->type;
  if (found->in_collection || !is_single_value(type))
    return bad_request("The column {} does not hold a single value that Carbon can compare", found->full_name());
  return Column{is_foreign_ ? 0 : found->field->id, found->full_name(), name_of(type)};
}

}  // namespace carbon::ontology
