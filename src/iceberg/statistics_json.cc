
#include "iceberg/statistics_json.h"

#include "iceberg/json_reader.h"

namespace carbon::iceberg {
namespace {

Result<BlobMetadata> parse_blob(const json::Value& value) {
  JsonReader in(value, "a blob's metadata");
  return in.finish(BlobMetadata{
      .type = in.required<std::string>("type"),
      .snapshot_id = in.required<std::int64_t>("snapshot-id"),
      .sequence_number = in.required<std::int64_t>("sequence-number"),
      .field_ids = in.required<std::vector<std::int32_t>>("fields"),
      .properties = in.value_or<Properties>("properties"),
      .unknown = in.rest(),
  });
}

}  // namespace

Result<StatisticsFile> parse_statistics_file(const json::Value& value) {
  JsonReader in(value, "a statistics file");
  return in.finish(StatisticsFile{
      .snapshot_id = in.required<std::int64_t>("snapshot-id"),
      .path = in.required<std::string>("statistics-path"),
      .size_bytes = in.required<std::int64_t>("file-size-in-bytes"),
      .footer_size_bytes = in.required<std::int64_t>("file-footer-size-in-bytes"),
      .blobs = in.required_list("blob-metadata", parse_blob),
      .unknown = in.rest(),
  });
}

Result<PartitionStatisticsFile> parse_partition_statistics_file(const json::Value& value) {
  JsonReader in(value, "a partition statistics file");
  return in.finish(PartitionStatisticsFile{
      .snapshot_id = in.required<std::int64_t>("snapshot-id"),
      .path = in.required<std::string>("statistics-path"),
      .size_bytes = in.required<std::int64_t>("file-size-in-bytes"),
      .unknown = in.rest(),
  });
}

void write(JsonWriter& out, const BlobMetadata& blob) {
  out.begin_object();
  out.field("type", blob.type);
  out.field("snapshot-id", blob.snapshot_id);
  out.field("sequence-number", blob.sequence_number);
  out.field("fields", blob.field_ids);
  if (!blob.properties.empty()) out.field("properties", blob.properties);
  out.end_object(blob.unknown);
}

void write(JsonWriter& out, const StatisticsFile& file) {
  out.begin_object();
  out.field("snapshot-id", file.snapshot_id);
  out.field("statistics-path", file.path);
  out.field("file-size-in-bytes", file.size_bytes);
  out.field("file-footer-size-in-bytes", file.footer_size_bytes);
  out.field("blob-metadata", file.blobs);
  out.end_object(file.unknown);
}

void write(JsonWriter& out, const PartitionStatisticsFile& file) {
  out.begin_object();
  out.field("snapshot-id", file.snapshot_id);
  out.field("statistics-path", file.path);
  out.field("file-size-in-bytes", file.size_bytes);
  out.end_object(file.unknown);
}

}  // namespace carbon::iceberg
