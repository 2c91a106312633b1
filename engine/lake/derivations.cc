#include "engine/lake/derivations.h"

#include <algorithm>

#include "base/text.h"

namespace carbon::engine::lake {
namespace {

void note_fields(std::map<std::int32_t, std::int32_t>& columns, const iceberg::Field& field, std::int32_t column) {
  columns[field.id] = column;
  for (const iceberg::Field& inner : field.type.fields) note_fields(columns, inner, column);
}

}  // namespace

void Derivations::add(const Table& target, access::Derivation derivation) {
  for (const access::Derivation::Source& source : std::vector(derivation.sources)) {
    const auto earlier = by_table_.find(source.table.id);
    if (earlier == by_table_.end() || source.table.id == target.id) continue;
    for (const access::Derivation::Source& each : earlier->second.sources)
      derivation.sources.push_back({.table = each.table, .is_opaque = each.is_opaque || source.is_opaque});
  }
  const auto with_earlier = [&](const std::vector<access::Origin>& origins) {
    std::set<access::Origin> all(std::from_range, origins);
    for (const access::Origin& origin : origins) {
      const auto earlier = by_table_.find(origin.table.id);
      if (earlier == by_table_.end()) continue;
      const std::int32_t column = earlier->second.columns[origin.field_id];
      for (access::Origin before : earlier->second.origins[column]) {
        before.is_copy = before.is_copy && origin.is_copy && column == origin.field_id;
        all.insert(std::move(before));
      }
    }
    return all;
  };
  const std::vector<iceberg::Field>& fields = target.head().schema->fields;
  const auto id_of = [&](const std::string& name) {
    const auto found = std::ranges::find(fields, name, &iceberg::Field::name);
    return found != fields.end() ? found->id : 0;
  };
  std::map<std::int32_t, std::set<access::Origin>> origins;
  for (const access::Derivation::Column& column : derivation.columns)
    origins[id_of(column.name)].merge(with_earlier(column.origins));
  const std::set<access::Origin> names = with_earlier(derivation.names);
  Written& written = by_table_[target.id];
  for (auto& [field, more] : origins) written.origins[field].merge(more);
  for (const iceberg::Field& field : fields) {
    note_fields(written.columns, field, field.id);
    written.types.try_emplace(field.id, field.type);
  }
  written.replaces = written.replaces || derivation.replaces;
  written.names.append_range(names);
  for (access::Derivation::Source& source : derivation.sources) {
    for (access::Derivation::Key& key : source.keys) key.name = std::to_string(id_of(key.name));
    written.sources.push_back(std::move(source));
  }
}

access::Derivation Derivations::of(const Table& target) const {
  access::Derivation derivation{.target = target.id};
  const auto written = by_table_.find(target.id);
  if (written == by_table_.end()) return derivation;
  const std::vector<iceberg::Field>& fields = target.metadata->current_schema().fields;
  const auto name_of = [&](std::int64_t id) {
    const auto found = std::ranges::find(fields, id, &iceberg::Field::id);
    return found != fields.end() ? found->name : "";
  };
  for (const auto& [id, origins] : written->second.origins) {
    const auto field = std::ranges::find(fields, id, &iceberg::Field::id);
    const bool is_nested = field != fields.end() && field->type.is_nested();
    access::Derivation::Column column{name_of(id)};
    for (access::Origin origin : origins) {
      // An edit can move a value from one field of a struct to another, and so can a rename.
      if (origin.table.id == target.id && origin.field_id == id && (origin.is_copy || !is_nested)) continue;
      origin.is_copy = origin.is_copy && (!is_nested || field->type == written->second.types.at(id));
      column.origins.push_back(std::move(origin));
    }
    if (!column.origins.empty()) derivation.columns.push_back(std::move(column));
  }
  derivation.replaces = written->second.replaces;
  derivation.sources = written->second.sources;
  for (access::Derivation::Source& source : derivation.sources) {
    for (access::Derivation::Key& key : source.keys) key.name = name_of(parse_integer(key.name).value());
  }
  derivation.names = written->second.names;
  return derivation;
}

}  // namespace carbon::engine::lake
