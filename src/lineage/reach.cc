#include "lineage/reach.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace carbon::lineage {

std::optional<std::string> Reach::way_down(std::int32_t outer, std::int32_t inner) const {
  if (outer == inner) return "";
  std::string way;
  for (const auto* column = columns_ != nullptr ? columns_->index.find(inner) : nullptr; column != nullptr;
       column = column->parent) {
    if (column->field->id == outer) return way;
    way.insert(0, '.' + column->field->name);
  }
  return std::nullopt;
}

bool Reach::may_hold(const access::Origin& origin, std::int32_t field_id) const {
  if (origin.table != source_.table) return false;
  if (overlaps(origin.field_id, field_id)) return true;
  if (columns_ == nullptr || columns_->index.find(field_id) != nullptr) return false;
  // It has been dropped, but an earlier version may have been read, where any struct may have had it.
  const auto* read = columns_->index.find(origin.field_id);
  return read == nullptr || read->field->type.is_nested();
}

std::vector<Reach::Column> Reach::of(std::int32_t field_id) const {
  std::vector<Column> reached;
  for (const access::Derivation::Column& column : derivation_.columns) {
    for (const access::Origin& origin : column.origins) {
      if (!may_hold(origin, field_id)) continue;
      const std::optional<std::string> way = origin.is_copy ? way_down(origin.field_id, field_id) : std::nullopt;
      const auto* same = way ? target_.named(column.name + *way).value_or(nullptr) : nullptr;
      const auto* found = same != nullptr ? same : target_.named(column.name).value_or(nullptr);
      for (; found != nullptr && found->in_collection; same = nullptr) found = found->parent;
      if (found != nullptr) reached.push_back({found->field, same != nullptr});
    }
  }
  return reached;
}

bool Reach::names_columns(std::int32_t field_id) const {
  return std::ranges::any_of(derivation_.names,
                             [&](const access::Origin& origin) { return may_hold(origin, field_id); });
}

std::optional<std::int32_t> Reach::key_for(std::int32_t field_id) const {
  for (const access::Derivation::Key& key : source_.keys) {
    const std::optional<std::string> way = way_down(key.field_id, field_id);
    if (const auto* column = way ? target_.named(key.name + *way).value_or(nullptr) : nullptr) return column->field->id;
  }
  return std::nullopt;
}

std::string Reach::fields_taken() const {
  std::set<std::pair<std::int32_t, bool>> taken;
  for (const access::Derivation::Column& column : derivation_.columns) {
    for (const access::Origin& origin : column.origins) {
      if (origin.table == source_.table) taken.emplace(origin.field_id, origin.is_copy);
    }
  }
  return fmt::format("{}{}", source_.is_opaque ? "all " : "", fmt::join(taken, ","));
}

}  // namespace carbon::lineage
