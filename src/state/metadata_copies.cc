#include "state/metadata_copies.h"

#include "base/compression.h"
#include "base/text.h"
#include "iceberg/table_metadata.h"
#include "state/names.h"

namespace carbon::catalog {
namespace {

std::string key_of(TenantId tenant, Uuid version, std::string_view label = "") {
  return concat(tenant.raw(), version.raw(), label);
}

}  // namespace

Result<MetadataPtr> MetadataCopies::get(TenantId tenant, ObjectId stored_as, const Table& table, Blocking blocking) {
  if (MetadataPtr cached = cache_.find(key_of(tenant, table.version))) return cached;
  if (blocking == Blocking::never) return would_block("the metadata is not in memory");
  const database::Statement select{
      "SELECT version, file, json FROM table_metadata WHERE tenant_id = $1 AND table_id = $2", {tenant, stored_as}};
  CARBON_ASSIGN(const database::Rows rows, database_.read(select));
  if (rows.empty()) return no_such(table.kind, table.name);
  CARBON_ASSIGN(std::string json, zstd_decompress(rows[0][2].bytes()));
  auto metadata = std::make_shared<const Metadata>(rows[0][0].id<Uuid>(), rows[0][1].text(), std::move(json));
  remember(tenant, metadata, nullptr);
  return metadata;
}

Result<std::shared_ptr<const std::string>> MetadataCopies::derived(TenantId tenant, const Metadata& metadata,
                                                                   std::string_view label, Blocking blocking,
                                                                   const std::function<Result<std::string>()>& make) {
  const std::string key = key_of(tenant, metadata.version, label);
  MetadataPtr entry = cache_.find(key);
  if (!entry) {
    if (blocking == Blocking::never) return would_block("this form of the metadata is not in memory");
    CARBON_ASSIGN(std::string bytes, make());
    bytes.shrink_to_fit();
    entry = std::make_shared<const Metadata>(Metadata{.json = std::move(bytes)});
    cache_.put(key, entry, entry->json.capacity());
  }
  return std::shared_ptr<const std::string>(entry, &entry->json);
}

database::Statement MetadataCopies::store(TenantId tenant, ObjectId table, const Metadata& metadata) {
  return {
      "INSERT INTO table_metadata (tenant_id, table_id, version, file, json) VALUES ($1, $2, $3, $4, $5)"
      " ON CONFLICT (tenant_id, table_id) DO UPDATE SET version = $3, file = $4, json = $5",
      {tenant, table, metadata.version, metadata.file, database::Blob{zstd_compress(metadata.json)}}};
}

void MetadataCopies::remember(TenantId tenant, const MetadataPtr& metadata, const ParsedPtr& parsed) {
  // An estimate: schemas take more room parsed than snapshots do.
  if (parsed) parsed_.put(key_of(tenant, metadata->version), parsed, 3 * metadata->json.size());
  cache_.put(key_of(tenant, metadata->version), metadata, metadata->json.capacity() + metadata->file.capacity());
}

ParsedPtr MetadataCopies::parsed(TenantId tenant, Uuid version) { return parsed_.find(key_of(tenant, version)); }

void MetadataCopies::forget(TenantId tenant, Uuid version) {
  cache_.erase(key_of(tenant, version));
  parsed_.erase(key_of(tenant, version));
}

}  // namespace carbon::catalog
