#include "iceberg/layout_editor.h"

#include <algorithm>

namespace carbon::iceberg {
namespace {

/// No writer could use a spec or order with a transform that the format does not have, so it is most likely a typo.
template <class Fields>
Result<void> check_transforms_known(const Fields& fields) {
  for (const auto& field : fields) {
    if (field.transform.kind == TransformKind::unknown) {
      return bad_request("Unknown transform \"{}\"", field.transform.unknown_name);
    }
  }
  return {};
}

Result<void> check_sequential_ids(const PartitionSpec& spec) {
  std::int32_t expected = first_partition_field_id;
  for (const PartitionField& field : spec.fields) {
    if (field.id != expected) {
      return bad_request("Partition field ids must be sequential in v1: {} has {}, not {}", field.name, field.id,
                         expected);
    }
    ++expected;
  }
  return {};
}

}  // namespace

LayoutEditor::LayoutEditor(TableMetadata& table)
    : table_(table),
      schemas_(std::move(table.schemas), "schema"),
      specs_(std::move(table.specs), "partition spec"),
      orders_(std::move(table.sort_orders), "sort order") {
  specs_.items().for_each([&](const PartitionSpec& spec) { remember_field_ids(spec); });
}

Result<const SchemaIndex*> LayoutEditor::current_schema() {
  auto found = indexes_.find(table_.current_schema_id);
  if (found == indexes_.end()) {
    const Schema* schema = schemas_.items().find(table_.current_schema_id);
    if (schema == nullptr) return bad_request("Cannot add a partition spec or a sort order before a schema");
    CARBON_ASSIGN(SchemaIndex index, SchemaIndex::of(*schema));
    found = indexes_.emplace(schema->id, std::move(index)).first;
  }
  return &found->second;
}

Result<void> LayoutEditor::apply(const AddSchema& update) {
  CARBON_ASSIGN(const SchemaIndex index, SchemaIndex::of(update.schema));
  CARBON_TRY(index.check_for_table(table_.format_version));
  table_.last_column_id = std::max(table_.last_column_id, index.highest_id());
  if (schemas_.reuse(update.schema)) return {};
  Schema schema = update.schema;
  CARBON_ASSIGN(schema.id, schemas_.next_id(0));
  schemas_.add(std::move(schema));
  return {};
}

Result<void> LayoutEditor::apply(const SetCurrentSchema& update) {
  CARBON_ASSIGN(table_.current_schema_id, schemas_.resolve(update.schema_id));
  return {};
}

Result<void> LayoutEditor::apply(const RemoveSchemas& update) {
  for (const std::int32_t id : update.schema_ids) {
    if (id == table_.current_schema_id) return bad_request("Cannot remove the current schema, {}", id);
    indexes_.erase(id);
    schemas_.erase(id);
  }
  return {};
}

void LayoutEditor::remember_field_ids(const PartitionSpec& spec) {
  for (const PartitionField& field : spec.fields) {
    partition_field_ids_.try_emplace({field.source_id, name_of(field.transform)}, field.id);
  }
}

/// From version 2 on, an id means the same source and transform in every spec of a table.
Result<void> LayoutEditor::assign_field_ids(PartitionSpec& spec) {
  if (table_.format_version == 1) {
    number_by_position(spec);
    CARBON_TRY(check_sequential_ids(spec));
  }
  std::int32_t& last_id = table_.last_partition_id;
  for (const PartitionField& field : spec.fields) last_id = std::max(last_id, field.id);
  for (PartitionField& field : spec.fields) {
    if (field.id != unassigned_field_id) continue;
    const auto known = partition_field_ids_.find({field.source_id, name_of(field.transform)});
    if (known != partition_field_ids_.end()) {
      field.id = known->second;
      continue;
    }
    if (last_id >= max_field_id) return bad_request("Cannot add partition field {}: there is no id left", field.name);
    field.id = last_id = std::max(last_id + 1, first_partition_field_id);
  }
  return {};
}

Result<void> LayoutEditor::apply(const AddSpec& update) {
  if (specs_.reuse(update.spec)) return {};
  CARBON_ASSIGN(const SchemaIndex* schema, current_schema());
  CARBON_TRY(check_transforms_known(update.spec.fields));
  PartitionSpec spec = update.spec;
  CARBON_TRY(assign_field_ids(spec));
  CARBON_TRY(check_writable(spec, *schema));
  CARBON_ASSIGN(spec.id, specs_.next_id(0));
  remember_field_ids(spec);
  specs_.add(std::move(spec));
  return {};
}

Result<void> LayoutEditor::apply(const SetDefaultSpec& update) {
  CARBON_ASSIGN(table_.default_spec_id, specs_.resolve(update.spec_id));
  return {};
}

Result<void> LayoutEditor::apply(const RemovePartitionSpecs& update) {
  for (const std::int32_t id : update.spec_ids) {
    if (id == table_.default_spec_id) return bad_request("Cannot remove the default partition spec, {}", id);
    specs_.erase(id);
  }
  return {};
}

Result<void> LayoutEditor::apply(const AddSortOrder& update) {
  if (orders_.reuse(update.order)) return {};
  SortOrder order = update.order;
  order.id = unsorted_order_id;
  if (!order.fields.empty()) {
    CARBON_ASSIGN(const SchemaIndex* schema, current_schema());
    CARBON_TRY(check_transforms_known(order.fields));
    CARBON_TRY(check_writable(order, *schema));
    CARBON_ASSIGN(order.id, orders_.next_id(unsorted_order_id + 1));
  }
  orders_.add(std::move(order));
  return {};
}

Result<void> LayoutEditor::apply(const SetDefaultSortOrder& update) {
  CARBON_ASSIGN(table_.default_sort_order_id, orders_.resolve(update.order_id));
  return {};
}

bool LayoutEditor::is_complete() const {
  return !schemas_.items().empty() && !specs_.items().empty() && !orders_.items().empty();
}

void LayoutEditor::finish() && {
  table_.schemas = std::move(schemas_).take();
  table_.specs = std::move(specs_).take();
  table_.sort_orders = std::move(orders_).take();
}

}  // namespace carbon::iceberg
