#include "iceberg/table_creation.h"

#include <algorithm>
#include <array>
#include <map>

#include "iceberg/json_reader.h"
#include "iceberg/partition_spec_json.h"
#include "iceberg/schema_index.h"
#include "iceberg/schema_json.h"
#include "iceberg/sort_order_json.h"
#include "iceberg/syntax.h"
#include "iceberg/table_commit.h"

namespace carbon::iceberg {
namespace {

/// Engines show these as properties, but they stand for other parts of the metadata.
constexpr auto reserved_properties = std::to_array<std::string_view>(
    {"format-version", "uuid", "snapshot-count", "current-snapshot-id", "current-snapshot-summary",
     "current-snapshot-timestamp-ms", "current-schema", "default-partition-spec", "default-sort-order"});

constexpr auto retry_properties =
    std::to_array<std::string_view>({"commit.retry.num-retries", "commit.retry.min-wait-ms", "commit.retry.max-wait-ms",
                                     "commit.retry.total-timeout-ms"});

Result<Properties> stored_properties(Properties properties, const SchemaIndex& schema) {
  constexpr std::string_view metrics_prefix = "write.metadata.metrics.column.";
  for (const auto& [key, value] : properties) {
    if (key.starts_with(metrics_prefix) &&
        schema.find(std::string_view(key).substr(metrics_prefix.size())) == nullptr) {
      return bad_request("Property {} names a column that the schema does not have", key);
    }
  }
  for (const std::string_view key : retry_properties) CARBON_TRY(integer_property(properties, key, 0, 0));
  std::erase_if(properties, [](const auto& entry) { return std::ranges::contains(reserved_properties, entry.first); });
  properties.try_emplace("write.parquet.compression-codec", "zstd");
  return properties;
}

/// From the client's field ids to the table's.
using FreshIds = std::map<std::int32_t, std::int32_t>;

/// Siblings come before their children. Java clients predict these ids, so the order is part of the protocol.
void renumber(std::vector<Field>& fields, FreshIds& ids) {
  for (Field& field : fields) {
    const auto fresh = static_cast<std::int32_t>(ids.size() + 1);
    ids.emplace(std::exchange(field.id, fresh), fresh);
  }
  for (Field& field : fields) renumber(field.type.fields, ids);
}

template <class Fields>
Result<void> follow_sources(Fields& fields, const FreshIds& ids, std::string_view what) {
  for (auto& field : fields) {
    const auto fresh = ids.find(field.source_id);
    if (fresh == ids.end()) return bad_request("Cannot find source column {} of a {}", field.source_id, what);
    field.source_id = fresh->second;
  }
  return {};
}

}  // namespace

Result<CreateTable> parse_create_table(const json::Value& request) {
  JsonReader in(request, "a request to create a table");
  return in.finish(CreateTable{
      .name = in.required<std::string>("name"),
      .location = requested_location(in.value_or<std::string>("location")),
      .staged = in.value_or<bool>("stage-create"),
      .properties = in.value_or<Properties>("properties"),
      .schema = in.required("schema", parse_schema),
      .spec = in.has("partition-spec") ? in.required("partition-spec", parse_partition_spec) : PartitionSpec{},
      .order = in.has("write-order") ? in.required("write-order", parse_sort_order) : SortOrder{},
  });
}

Result<TableMetadata> new_table_metadata(const CreateTable& request, std::string uuid, std::string location,
                                         std::int64_t now_ms) {
  CARBON_ASSIGN(const SchemaIndex requested, SchemaIndex::of(request.schema));
  CARBON_ASSIGN(const int version, integer_property(request.properties, "format-version", default_format_version, 1));
  CARBON_ASSIGN(Properties properties, stored_properties(request.properties, requested));

  FreshIds ids;
  Schema schema = request.schema;
  renumber(schema.fields, ids);
  for (std::int32_t& id : schema.identifier_field_ids) id = ids[id];
  std::ranges::sort(schema.identifier_field_ids);

  PartitionSpec spec = request.spec;
  CARBON_TRY(follow_sources(spec.fields, ids, "partition field"));
  for (PartitionField& field : spec.fields) field.id = unassigned_field_id;

  SortOrder order = request.order;
  CARBON_TRY(follow_sources(order.fields, ids, "sort field"));

  const std::array<TableUpdate, 10> updates{
      AssignUuid{std::move(uuid)},          UpgradeFormatVersion{version},      AddSchema{std::move(schema)},
      SetCurrentSchema{last_added_id},      AddSpec{std::move(spec)},           SetDefaultSpec{last_added_id},
      AddSortOrder{std::move(order)},       SetDefaultSortOrder{last_added_id}, SetLocation{std::move(location)},
      SetProperties{std::move(properties)},
  };
  return create_from_updates(updates, now_ms);
}

}  // namespace carbon::iceberg
