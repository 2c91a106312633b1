#include "iceberg/partition_spec.h"

#include <set>

namespace carbon::iceberg {
namespace {

Result<void> check_source_type(const PartitionField& field, const SchemaIndex::Column& source) {
  const Type& type = source.field->type;
  if (field.transform.kind == TransformKind::always_null || field.transform.accepts(type)) return {};
  return bad_request("Cannot partition by {} of {}, which has the type {}", name_of(field.transform),
                     source.full_name(), name_of(type));
}

}  // namespace

void number_by_position(PartitionSpec& spec) {
  std::int32_t id = first_partition_field_id;
  for (PartitionField& field : spec.fields) {
    if (field.id == unassigned_field_id) field.id = id;
    ++id;
  }
}

Result<void> check_readable(const PartitionSpec& spec, const SchemaIndex& schema) {
  std::set<std::int32_t> ids;
  std::set<std::string_view> names;
  for (const PartitionField& field : spec.fields) {
    if (field.name.empty()) return bad_request("A partition field needs a name");
    if (field.id < 0 || field.id > max_field_id) {
      return bad_request("The id of partition field {} is {}, not 0 to {}", field.name, field.id, max_field_id);
    }
    if (!names.insert(field.name).second) {
      return bad_request("More than one partition field has the name {}", field.name);
    }
    if (!ids.insert(field.id).second) return bad_request("More than one partition field has the id {}", field.id);
    const SchemaIndex::Column* source = schema.find(field.source_id);
    if (source == nullptr) continue;
    CARBON_TRY(check_source_type(field, *source));
    if (const SchemaIndex::Column* namesake = schema.find(field.name); namesake != nullptr && namesake != source) {
      return bad_request("Partition field {} has the name of a column that is not its source", field.name);
    }
  }
  return {};
}

Result<void> check_writable(const PartitionSpec& spec, const SchemaIndex& schema) {
  for (const PartitionField& field : spec.fields) {
    // Format version 1 cannot drop a partition field and voids it instead, after which its source may go.
    if (field.transform.kind == TransformKind::always_null) continue;
    const SchemaIndex::Column* source = schema.find(field.source_id);
    if (source == nullptr) {
      return bad_request("Cannot find source column {} of partition field {}", field.source_id, field.name);
    }
    if (source->in_collection) {
      return bad_request("Cannot partition by {}, which is inside a list or a map", source->full_name());
    }
  }
  return check_readable(spec, schema);
}

}  // namespace carbon::iceberg
