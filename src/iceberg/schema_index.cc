#include "iceberg/schema_index.h"

#include <algorithm>

namespace carbon::iceberg {
namespace {

using Column = SchemaIndex::Column;

constexpr std::uint64_t empty_digest = 0xCBF29CE484222325;

/// FNV-1a, which can go on from the digest of a prefix. A crafted collision only gets its own schema refused.
std::uint64_t digest(std::uint64_t state, std::string_view text) {
  for (const char c : text) state = (state ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return state;
}

std::size_t count_columns(std::span<const Field> fields) {
  std::size_t count = fields.size();
  for (const Field& field : fields) count += count_columns(field.type.fields);
  return count;
}

bool left_out_of_short_names(const Column& column) {
  if (column.parent == nullptr || column.field->type.kind != TypeKind::structure) return false;
  const Type& container = column.parent->field->type;
  return container.kind != TypeKind::structure && column.field == &container.fields.back();
}

bool is_named(const Column& column, std::string_view name, bool shortened) {
  if (!name.ends_with(column.field->name)) return false;
  name.remove_suffix(column.field->name.size());
  const Column* parent = column.parent;
  if (parent == nullptr) return name.empty();
  if (shortened && left_out_of_short_names(*parent)) parent = parent->parent;
  return name.ends_with('.') && is_named(*parent, name.substr(0, name.size() - 1), shortened);
}

template <class Key>
const Column* look_up(const std::vector<std::pair<Key, const Column*>>& sorted, Key key) {
  const auto found = std::ranges::lower_bound(sorted, key, {}, &std::pair<Key, const Column*>::first);
  return found != sorted.end() && found->first == key ? found->second : nullptr;
}

/// Sorts the entries, and gives a column whose key occurs twice, if there is one.
template <class Key>
const Column* sort_and_find_repeat(std::vector<std::pair<Key, const Column*>>& entries) {
  std::ranges::sort(entries);
  const auto repeat = std::ranges::adjacent_find(entries, {}, &std::pair<Key, const Column*>::first);
  return repeat != entries.end() ? repeat->second : nullptr;
}

}  // namespace

std::string SchemaIndex::Column::full_name() const {
  return parent != nullptr ? parent->full_name() + "." + field->name : field->name;
}

Result<SchemaIndex> SchemaIndex::of(const Schema& schema) {
  SchemaIndex index;
  // Columns point at their parents, so the vector must never grow.
  index.columns_.reserve(count_columns(schema.fields));
  index.add(schema.fields, nullptr, empty_digest, empty_digest);
  if (const Column* column = sort_and_find_repeat(index.by_id_)) {
    return bad_request("Invalid schema: more than one field has the id {}", column->field->id);
  }
  if (const Column* column = sort_and_find_repeat(index.by_full_name_)) {
    return bad_request("Invalid schema: more than one field has the name {}", column->full_name());
  }
  std::ranges::sort(index.by_short_name_);
  for (const Column& column : index.columns_) {
    if (column.field->required && column.field->type.kind == TypeKind::unknown) {
      return bad_request("Invalid schema: {} has the type unknown, so it cannot be required", column.full_name());
    }
  }
  for (const std::int32_t id : schema.identifier_field_ids) CARBON_TRY(index.check_identifier(id));
  return index;
}

void SchemaIndex::add(std::span<const Field> fields, const Column* parent, std::uint64_t full_prefix,
                      std::uint64_t short_prefix) {
  for (const Field& field : fields) {
    const Column& column = columns_.emplace_back(Column{
        .field = &field,
        .parent = parent,
        .in_collection =
            parent != nullptr && (parent->in_collection || parent->field->type.kind != TypeKind::structure),
        .always_present = field.required && (parent == nullptr || parent->always_present),
    });
    const std::uint64_t full_name = digest(full_prefix, field.name);
    const std::uint64_t short_name = digest(short_prefix, field.name);
    by_id_.emplace_back(field.id, &column);
    by_full_name_.emplace_back(full_name, &column);
    if (short_name != full_name) by_short_name_.emplace_back(short_name, &column);
    add(field.type.fields, &column, digest(full_name, "."),
        left_out_of_short_names(column) ? short_prefix : digest(short_name, "."));
  }
}

Result<void> SchemaIndex::check_identifier(std::int32_t id) const {
  const Column* column = find(id);
  if (column == nullptr) return bad_request("Invalid schema: the identifier field {} does not exist", id);
  const Type& type = column->field->type;
  if (!type.is_primitive() || type.kind == TypeKind::float32 || type.kind == TypeKind::float64) {
    return bad_request("Invalid schema: the identifier field {} cannot be a {}", column->full_name(), name_of(type));
  }
  if (column->in_collection || !column->always_present) {
    return bad_request("Invalid schema: the identifier field {} must be required, and nested in required structs only",
                       column->full_name());
  }
  return {};
}

const Column* SchemaIndex::find(std::int32_t id) const { return look_up(by_id_, id); }

const Column* SchemaIndex::find(std::string_view name) const {
  const std::uint64_t key = digest(empty_digest, name);
  if (const Column* column = look_up(by_full_name_, key); column && is_named(*column, name, false)) return column;
  const Column* column = look_up(by_short_name_, key);
  return column && is_named(*column, name, true) ? column : nullptr;
}

std::int32_t SchemaIndex::highest_id() const { return by_id_.empty() ? 0 : by_id_.back().first; }

Result<void> SchemaIndex::check_for_table(int format_version) const {
  for (const Column& column : columns_) {
    const Field& field = *column.field;
    if (field.id < 0 || field.id > max_field_id) {
      return bad_request("Invalid schema: the id of {} is {}, not 0 to {}", column.full_name(), field.id, max_field_id);
    }
    if (const int first = first_format_version(field.type.kind); format_version < first) {
      return bad_request("Invalid schema for v{}: column {}: {} is not supported until v{}", format_version,
                         column.full_name(), name_of(field.type), first);
    }
    if (field.initial_default && format_version < 3) {
      return bad_request("Invalid schema for v{}: column {}: an initial default is not supported until v3",
                         format_version, column.full_name());
    }
  }
  return {};
}

}  // namespace carbon::iceberg
