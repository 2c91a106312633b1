#include "ontology/tables.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/dotted.h"
#include "base/text.h"

namespace carbon::ontology {

Result<Tables> Tables::of(const catalog::View& view, std::span<const Source* const> sources,
                          const catalog::ForeignOutlines& mirror) {
  const TenantId tenant = view.context().tenant().id;
  Tables tables(view);
  std::set<ObjectId> seen;
  std::vector<ObjectId> own;
  std::vector<ObjectId> foreign;
  std::vector<database::Statement> selects;
  for (const Source* source : sources) {
    if (!tables.has(*source) || !seen.insert(source->id).second) continue;
    const catalog::TablePtr table = view.state().table(source->id);
    (table ? own : foreign).push_back(source->id);
    if (table) selects.push_back(select_outline(tenant, *table));
  }
  if (mirror && !foreign.empty()) {
    CARBON_ASSIGN(const std::vector<catalog::Outline> outlines, mirror(tenant, foreign));
    for (const auto& [id, outline] : std::views::zip(foreign, outlines)) tables.mirrored_[id] = outline;
  }
  if (selects.empty()) return tables;
  CARBON_ASSIGN(const auto transaction, view.context().catalog().database.begin(database::Mode::read));
  CARBON_ASSIGN(const std::vector<database::Rows> found, transaction->run_all(selects));
  for (const auto& [id, rows] : std::views::zip(own, found)) {
    CARBON_ASSIGN(catalog::Outline outline,
                  rows.empty() ? catalog::Outline() : catalog::parse_outline(rows[0][0].text()));
    CARBON_ASSIGN(catalog::Columns columns, catalog::Columns::of(std::move(outline)));
    tables.columns_.emplace(id, std::move(columns));
  }
  return tables;
}

bool Tables::has(const Source& source) const {
  const catalog::TablePtr table = view_->state().table(source.id);
  return table ? table->stage == catalog::Stage::live : view_->state().foreign(source.id) != nullptr;
}

std::string Tables::name_of(const Source& source) const {
  if (!has(source)) return source.name;
  const catalog::TablePtr table = view_->state().table(source.id);
  if (!table) return dotted(view_->state().coordinate_of(source.id));
  catalog::Path path = view_->name_of(*table).space;
  path.push_back(table->name);
  return dotted(path);
}

const catalog::Columns* Tables::columns_of(const Source& source) const {
  const auto found = columns_.find(source.id);
  return found != columns_.end() ? &found->second : nullptr;
}

std::optional<Tables::Found> Tables::find(const Source& source, const Column& column) const {
  if (const catalog::Columns* columns = columns_of(source)) {
    const auto* field = columns->index.find(column.field_id);
    if (field == nullptr || !is_single_value(field->field->type)) return std::nullopt;
    return Found{field->full_name(), field->field->type, field};
  }
  const auto seen = mirrored_.find(source.id);
  const bool is_missed = seen != mirrored_.end() && !seen->second.schema.fields.empty() &&
                         !std::ranges::contains(seen->second.schema.fields, column.name, &iceberg::Field::name);
  if (!has(source) || is_missed) return std::nullopt;
  return Found{column.name, iceberg::parse_type_name(column.type).value()};
}

std::optional<std::string> Tables::fault_of(const ObjectType& type) const {
  if (!has(type.table)) return "Its data has been dropped";
  for (const Property& property : type.properties) {
    if (!find(type.table, property.column))
      return concat("The data of its property ", property.name, " has been dropped");
  }
  return std::nullopt;
}

std::optional<std::string> Tables::fault_of(const Link& link, const Model& model) const {
  const auto has_all = [&](const Source& source, const std::vector<Column>& columns) {
    return std::ranges::all_of(columns, [&](const Column& column) { return find(source, column).has_value(); });
  };
  if (has_all(holder_of_from_key(link, model), link.from_key) && has_all(holder_of_to_key(link, model), link.to_key))
    return std::nullopt;
  return "The data that joins its ends has been dropped";
}

const Source& holder_of_from_key(const Link& link, const Model& model) {
  return link.through ? *link.through : model.type(link.to)->table;
}

const Source& holder_of_to_key(const Link& link, const Model& model) {
  return link.through ? *link.through : model.type(link.from)->table;
}

std::optional<std::string> iceberg_type_for(std::string_view foreign_type) {
  static const Properties others{
      {"smallint", "int"}, {"bigint", "long"}, {"timestamp", "timestamptz"}, {"timestamp_ntz", "timestamp"}};
  const auto found = others.find(foreign_type);
  const Result<iceberg::Type> type = iceberg::parse_type_name(found != others.end() ? found->second : foreign_type);
  return type ? std::optional(name_of(*type)) : std::nullopt;
}

bool is_single_value(const iceberg::Type& type) { return type.kind <= iceberg::TypeKind::binary; }

}  // namespace carbon::ontology
