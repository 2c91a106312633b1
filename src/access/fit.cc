#include "access/fit.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "iceberg/scan/expression_json.h"

namespace carbon::access {
namespace {

using iceberg::TypeKind;

Result<const iceberg::SchemaIndex::Column*> column_with(std::int32_t field_id, const iceberg::SchemaIndex& schema) {
  const auto* column = schema.find(field_id);
  if (column == nullptr) return bad_request("Its column with the field id {} has been dropped", field_id);
  if (column->in_collection) return bad_request("The column {} is inside a list or a map", column->full_name());
  return column;
}

bool is_opaque(TypeKind kind) {
  return kind == TypeKind::variant || kind == TypeKind::geometry || kind == TypeKind::geography ||
         kind == TypeKind::unknown;
}

bool has_fixed_value(const iceberg::Type& type) {
  if (type.kind != TypeKind::structure) return !is_opaque(type.kind);
  return std::ranges::all_of(type.fields, has_fixed_value, &iceberg::Field::type);
}

bool takes(const iceberg::Type& type, Mask mask) {
  const TypeKind kind = type.kind;
  switch (mask) {
    case Mask::month:
    case Mask::year: return kind == TypeKind::date || iceberg::units_per_day(kind) != 0;
    case Mask::sha_256:
    case Mask::keyed:
      return kind == TypeKind::string || kind == TypeKind::int32 || kind == TypeKind::int64 || kind == TypeKind::binary;
    case Mask::fixed_value: return has_fixed_value(type);
    case Mask::null: return true;
    default: return kind == TypeKind::string;
  }
}

Result<void> check_leaf(const Condition& leaf, const iceberg::SchemaIndex& schema) {
  CARBON_ASSIGN(const auto* column, column_with(leaf.field_id, schema));
  const iceberg::Type& type = column->field->type;
  if (leaf.has_operands() && (type.is_nested() || is_opaque(type.kind)))
    return bad_request("The column {} is a {}, which cannot be compared", column->full_name(), name_of(type));
  CARBON_TRY(parse_filter(to_json(leaf), schema, iceberg::LetterCase::matters));
  return {};
}

}  // namespace

std::optional<Mask> mask_over(const iceberg::SchemaIndex::Column* column, const Restriction& restriction) {
  std::optional<Mask> outermost;
  for (; column != nullptr; column = column->parent) {
    if (const auto found = restriction.masks.find(column->field->id); found != restriction.masks.end())
      outermost = found->second.mask;
  }
  return outermost;
}

Result<void> check_fit(const Condition& filter, const iceberg::SchemaIndex& schema) {
  CARBON_TRY(filter.map([&](Condition leaf) -> Result<Condition> {
    if (leaf.test == Test::member_of) return leaf;
    leaf.lookup = nullptr;
    const auto is_variable = [](const auto& each) { return each.source != Operand::Source::literal; };
    if (std::erase_if(leaf.operands, is_variable) > 0) {
      if (leaf.test == Test::starts_with || leaf.test == Test::not_starts_with) {
        leaf.operands.push_back(Operand::literal(""));
      } else {
        leaf.test = Test::in;
      }
    }
    CARBON_TRY(check_leaf(leaf, schema));
    return leaf;
  }));
  return {};
}

Result<void> check_fit(std::int32_t field_id, Mask mask, const iceberg::SchemaIndex& schema) {
  CARBON_ASSIGN(const auto* column, column_with(field_id, schema));
  if (!takes(column->field->type, mask)) {
    return bad_request("The mask {} is not for {}, which is a {}", mask_names[mask], column->full_name(),
                       name_of(column->field->type));
  }
  if (mask == Mask::null && column->field->required)
    return bad_request("The column {} is required, so it cannot be null; use mask-to-fixed-value", column->full_name());
  return {};
}

Result<void> check_fit(const Restriction& restriction, const iceberg::SchemaIndex& schema) {
  std::set<std::pair<const void*, std::string>> names;
  for (const auto& column : schema.columns()) {
    if (!names.emplace(column.parent, to_lower(column.field->name)).second)
      return bad_request("Engines cannot tell the column {} from another in another letter case", column.full_name());
  }
  for (const auto& [field, masked] : restriction.masks) {
    if (!masked.lapses || schema.find(field) != nullptr) CARBON_TRY(check_fit(field, masked.mask, schema));
  }
  return check_fit(restriction.filter, schema);
}

Result<void> check_lookup_fit(const Condition& leaf, const iceberg::SchemaIndex& schema,
                              const iceberg::SchemaIndex& mapping) {
  const auto in_mapping = [](Error error) {
    error.message.insert(0, "In its mapping table: ");
    return error;
  };
  CARBON_ASSIGN(const auto* given, column_with(leaf.lookup->field_id, mapping).transform_error(in_mapping));
  CARBON_TRY(check_fit(leaf.lookup->where, mapping).transform_error(in_mapping));
  const auto* tested = schema.find(leaf.field_id);
  const iceberg::Type& type = tested->field->type;
  const auto is_whole = [](const iceberg::Type& each) {
    return each.kind == TypeKind::int32 || each.kind == TypeKind::int64;
  };
  if (is_floating(type.kind))
    return bad_request("The column {} is a {}, which is too inexact to be looked up", tested->full_name(),
                       name_of(type));
  if (type == given->field->type || (is_whole(type) && is_whole(given->field->type))) return {};
  return bad_request("The column {} is a {}, and the mapping table's {} is a {}", tested->full_name(), name_of(type),
                     given->full_name(), name_of(given->field->type));
}

Result<Restriction> for_version(Restriction restriction, const iceberg::SchemaIndex& now,
                                const iceberg::SchemaIndex& then) {
  std::erase_if(restriction.masks, [&](const auto& masked) { return then.find(masked.first) == nullptr; });
  for (const iceberg::SchemaIndex::Column& column : then.columns()) {
    if (now.find(column.field->id) != nullptr) continue;
    const auto* whole = &column;
    while (whole->in_collection) whole = whole->parent;
    restriction.masks[whole->field->id] = {Mask::null};
  }
  // No file is written with these, so a required column can be null.
  Restriction checked = restriction;
  std::erase_if(checked.masks, [](const auto& masked) { return masked.second.mask == Mask::null; });
  CARBON_TRY(check_fit(checked, then));
  return restriction;
}

NameOfField names_in(const iceberg::SchemaIndex& schema) {
  return [&schema](std::int32_t id) {
    const auto* column = schema.find(id);
    return column != nullptr ? std::optional(column->full_name()) : std::nullopt;
  };
}

}  // namespace carbon::access
