
#include "iceberg/partition_spec_json.h"

#include "iceberg/json_reader.h"

namespace carbon::iceberg {

Result<PartitionField> parse_partition_field(const json::Value& value) {
  JsonReader in(value, "a partition field");
  return in.finish(PartitionField{
      .id = in.value_or("field-id", unassigned_field_id),
      .source_id = in.required<std::int32_t>("source-id"),
      .name = in.required<std::string>("name"),
      .transform = in.take(parse_transform(in.required<std::string>("transform"))),
      .unknown = in.rest(),
  });
}

Result<PartitionSpec> parse_partition_spec(const json::Value& value) {
  JsonReader in(value, "a partition spec");
  return in.finish(PartitionSpec{
      .id = in.value_or<std::int32_t>("spec-id"),
      .fields = in.required_list("fields", parse_partition_field),
      .unknown = in.rest(),
  });
}

void write(JsonWriter& out, const PartitionField& field) {
  out.begin_object();
  out.field("name", field.name);
  out.field("transform", name_of(field.transform));
  out.field("source-id", field.source_id);
  out.field("field-id", field.id);
  out.end_object(field.unknown);
}

void write(JsonWriter& out, const PartitionSpec& spec) {
  out.begin_object();
  out.field("spec-id", spec.id);
  out.field("fields", spec.fields);
  out.end_object(spec.unknown);
}

std::string content_of(PartitionSpec spec) {
  spec.id = 0;
  for (PartitionField& field : spec.fields) field.id = 0;
  return to_json(spec);
}

}  // namespace carbon::iceberg
