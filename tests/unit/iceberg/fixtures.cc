#include "iceberg/fixtures.h"

#include <algorithm>

#include "base/text.h"

namespace carbon::iceberg {
namespace {

std::string field(std::int64_t id, std::string_view name, std::string_view type, bool required, std::string_view more) {
  const std::string type_json = type.starts_with('{') ? std::string(type) : fmt::format("'{}'", type);
  return fmt::format("{{'id':{},'name':'{}','type':{},'required':{}{}}}", id, name, type_json, required, more);
}

}  // namespace

json::Value json_of(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return parsed(text);
}

std::string column(std::int64_t id, std::string_view name, std::string_view type, std::string_view more) {
  return field(id, name, type, false, more);
}

std::string required_column(std::int64_t id, std::string_view name, std::string_view type) {
  return field(id, name, type, true, "");
}

std::string struct_of(const std::vector<std::string>& columns, std::string_view more) {
  return fmt::format("{{'type':'struct','fields':[{}]{}}}", join(columns, ","), more);
}

std::string partition(int source_id, std::string_view transform, std::string_view name, std::string_view more) {
  return fmt::format("{{'source-id':{},'transform':'{}','name':'{}'{}}}", source_id, transform, name, more);
}

std::string sort_by(int source_id, std::string_view transform) {
  return fmt::format("{{'source-id':{},'transform':'{}','direction':'desc','null-order':'nulls-first'}}", source_id,
                     transform);
}

std::string update(std::string_view action, std::string_view key, std::string_view value) {
  return fmt::format("{{'action':'{}','{}':{}}}", action, key, value);
}

std::string add_schema(const std::vector<std::string>& columns) {
  return update("add-schema", "schema", struct_of(columns, ",'schema-id':77"));
}

std::string add_spec(std::string_view fields) {
  return update("add-spec", "spec", fmt::format("{{'spec-id':77,'fields':[{}]}}", fields));
}

std::string add_order(std::string_view fields) {
  return update("add-sort-order", "sort-order", fmt::format("{{'order-id':77,'fields':[{}]}}", fields));
}

std::string add_snapshot(std::int64_t id, std::int64_t sequence_number, std::string_view more, std::int64_t time_ms) {
  return update("add-snapshot", "snapshot",
                fmt::format("{{'snapshot-id':{0},'sequence-number':{1},'timestamp-ms':{2},"
                            "'manifest-list':'s3://b/t/{0}.avro','summary':{{'operation':'append'}}{3}}}",
                            id, sequence_number, time_ms, more));
}

std::string set_ref(std::string_view name, std::int64_t id, std::string_view type, std::string_view more) {
  return fmt::format("{{'action':'set-snapshot-ref','ref-name':'{}','snapshot-id':{},'type':'{}'{}}}", name, id, type,
                     more);
}

std::string set_property(std::string_view key, std::string_view value) {
  return update("set-properties", "updates", fmt::format("{{'{}':'{}'}}", key, value));
}

std::vector<std::string> usual_columns() {
  return {required_column(1, "id", "long"), column(2, "name", "string"), column(3, "at", "timestamptz")};
}

Result<TableMetadata> create(std::string_view schema, std::string_view more) {
  CARBON_ASSIGN(const CreateTable request,
                parse_create_table(json_of(fmt::format("{{'name':'t','schema':{}{}}}", schema, more))));
  return new_table_metadata(request, some_uuid, "s3://b/t/", start_ms);
}

TableMetadata new_table(int format_version) {
  return must(
      create(struct_of(usual_columns()), fmt::format(",'properties':{{'format-version':'{}'}}", format_version)));
}

Result<std::vector<TableUpdate>> parse_updates(const std::vector<std::string>& updates) {
  CARBON_ASSIGN(TableCommit request, parse_table_commit(json_of("{'updates':[" + join(updates, ",") + "]}")));
  return std::move(request.updates);
}

Result<std::optional<TableMetadata>> try_commit(const TableMetadata& base, const std::vector<std::string>& updates,
                                                std::int64_t now_ms) {
  CARBON_ASSIGN(const std::vector<TableUpdate> list, parse_updates(updates));
  return apply_updates(base, fmt::format("s3://b/t/{}.metadata.json", base.last_updated_ms - start_ms), list, now_ms);
}

TableMetadata commit(const TableMetadata& base, const std::vector<std::string>& updates, std::int64_t now_ms) {
  return must(try_commit(base, updates, now_ms)).value();
}

bool changes_nothing(const TableMetadata& base, const std::vector<std::string>& updates) {
  return !must(try_commit(base, updates, start_ms + 1));
}

}  // namespace carbon::iceberg
