#include "tables/adoption.h"

#include "base/compression.h"
#include "iceberg/table_metadata_json.h"
#include "iceberg/view_metadata_json.h"
#include "tenancy/locations.h"

namespace carbon::catalog {

Result<AnyMetadata> parse_metadata(Kind kind, const json::Value& value) {
  if (kind == Kind::table) return iceberg::parse_table_metadata(value);
  return iceberg::parse_view_metadata(value);
}

const std::string& uuid_of(const AnyMetadata& metadata) {
  return std::visit([](const auto& parsed) -> const std::string& { return parsed.uuid; }, metadata);
}

const std::string& location_of(const AnyMetadata& metadata) {
  return std::visit([](const auto& parsed) -> const std::string& { return parsed.location; }, metadata);
}

const Properties& properties_of(const AnyMetadata& metadata) {
  return std::visit([](const auto& parsed) -> const Properties& { return parsed.properties; }, metadata);
}

std::set<std::int64_t> snapshot_ids(const AnyMetadata& metadata) {
  std::set<std::int64_t> ids;
  if (const auto* table = std::get_if<iceberg::TableMetadata>(&metadata)) {
    for (const iceberg::Snapshot& snapshot : table->snapshots) ids.insert(snapshot.id);
  }
  return ids;
}

std::vector<std::string> named_locations(const AnyMetadata& metadata) {
  std::vector<std::string> places{location_of(metadata)};
  for (const auto& [key, value] : properties_of(metadata)) {
    if (tenancy::is_location_property(key)) places.push_back(value);
  }
  return places;
}

std::set<std::string> former_locations(const AnyMetadata& metadata, Stamped stamped) {
  std::set<std::string> places;
  const auto note = [&](std::string_view file) {
    constexpr std::string_view folder = "/metadata";
    const std::string_view parent = file.substr(0, file.rfind('/'));
    if (parent.ends_with(folder)) places.emplace(parent.substr(0, parent.size() - folder.size()));
  };
  if (const auto* table = std::get_if<iceberg::TableMetadata>(&metadata)) {
    for (const iceberg::Snapshot& snapshot : table->snapshots) {
      if (stamped == Stamped::believed || !snapshot.summary.find("carbon.operation-id")) note(snapshot.manifest_list);
    }
    for (const auto& entry : table->metadata_log) note(entry.file);
  }
  return places;
}

Result<json::Value> read_metadata_file(const Context& context, const std::string& file, std::string_view deed) {
  const Limits& limits = context.limits();
  CARBON_ASSIGN(const storage::StorePtr store, context.store());
  Result<std::string> text = store->get(file, limits.max_metadata_bytes);
  if (text && is_gzip(*text)) text = gzip_decompress(*text, limits.max_metadata_bytes);
  if (failed_with(text, ErrorKind::not_found)) return bad_request("{}: there is no such file", deed);
  if (failed_with(text, ErrorKind::too_large)) {
    return too_large("{}: the limit max_metadata_bytes is {}", deed, limits.max_metadata_bytes);
  }
  CARBON_TRY(text);
  return json::parse(*text, limits.max_json_depth);
}

Result<void> adopt(const View& view, NextVersion& next, AnyMetadata metadata, const std::string& file,
                   const std::set<std::string>& former, std::string_view deed) {
  if (uuid_of(metadata).empty()) {  // early v1 had none
    std::visit([&](auto& parsed) { parsed.uuid = next.base ? next.base->uuid : Uuid::random().text(); }, metadata);
  }
  if (next.base && next.is_new() && next.base->uuid != uuid_of(metadata)) {
    return bad_request("{}: it lies in the location of a dropped table, and is not that table's", deed);
  }
  constexpr auto may_exist = LocationClaims::Content::may_exist;
  for (const std::string& place : named_locations(metadata)) CARBON_TRY(next.claims.claim(view, place, may_exist));
  // Manifest lists can be anywhere, so a place that cannot be claimed is left out, not refused.
  for (const std::string& place : former) std::ignore = next.claims.claim(view, place, may_exist);
  if (!tenancy::is_within_any(file, next.claims.locations())) {
    return bad_request("{}: it lies outside the locations that it names", deed);
  }
  CARBON_TRY(std::visit([&](const auto& parsed) { return next.set(view.context(), parsed); }, metadata));
  next.use_file(file);
  return {};
}

void trust_history(NextVersion& next, const AnyMetadata& metadata) {
  const auto* table = std::get_if<iceberg::TableMetadata>(&metadata);
  if (table == nullptr) return;
  if (const iceberg::Snapshot* current = table->current_snapshot()) {
    next.written_ms = std::max<std::int64_t>(current->timestamp_ms, 0);
    // Another file can give the same snapshot's id to other rows.
    if (next.base) next.changes_rows = true;
  }
  json::Array& ids = next.entry.detail["snapshot_ids"].emplace_array();
  for (const iceberg::Snapshot& snapshot : table->snapshots) ids.emplace_back(std::to_string(snapshot.id));
}

}  // namespace carbon::catalog
