
#include "iceberg/sort_order_json.h"

#include "iceberg/json_reader.h"

namespace carbon::iceberg {
namespace {

Result<SortField> parse_sort_field(const json::Value& value) {
  JsonReader in(value, "a sort field");
  return in.finish(SortField{
      .source_id = in.required<std::int32_t>("source-id"),
      .transform = in.take(parse_transform(in.required<std::string>("transform"))),
      .descending = in.choice("direction", "asc", "desc"),
      .nulls_last = in.choice("null-order", "nulls-first", "nulls-last"),
      .unknown = in.rest(),
  });
}

}  // namespace

Result<SortOrder> parse_sort_order(const json::Value& value) {
  JsonReader in(value, "a sort order");
  return in.finish(SortOrder{
      .id = in.value_or<std::int32_t>("order-id"),
      .fields = in.required_list("fields", parse_sort_field),
      .unknown = in.rest(),
  });
}

void write(JsonWriter& out, const SortField& field) {
  out.begin_object();
  out.field("transform", name_of(field.transform));
  out.field("source-id", field.source_id);
  out.field("direction", field.descending ? "desc" : "asc");
  out.field("null-order", field.nulls_last ? "nulls-last" : "nulls-first");
  out.end_object(field.unknown);
}

void write(JsonWriter& out, const SortOrder& order) {
  out.begin_object();
  out.field("order-id", order.id);
  out.field("fields", order.fields);
  out.end_object(order.unknown);
}

std::string content_of(SortOrder order) {
  order.id = 0;
  return order.fields.empty() ? std::string() : to_json(order);
}

}  // namespace carbon::iceberg
