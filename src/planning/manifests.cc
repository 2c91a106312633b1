#include "planning/manifests.h"

#include "base/text.h"
#include "tenancy/locations.h"

namespace carbon::planning {

Result<iceberg::Manifests> manifests_of(const catalog::Context& context, const catalog::TablePtr& table,
                                        iceberg::ManifestCache* cache, Guard still_wanted) {
  CARBON_ASSIGN(const storage::StorePtr store, context.store());
  const auto fetch = [store, table](const std::string& path, std::size_t max_bytes) -> Result<std::string> {
    if (!tenancy::holds_file(table->locations, path)) return bad_request("it is outside the table's locations");
    return store->get(path, max_bytes);
  };
  return iceberg::Manifests({.fetch = fetch,
                             .max_bytes = context.limits().max_manifest_bytes,
                             .cache = cache,
                             .table_key = concat(context.tenant().id.raw(), table->id.raw()),
                             .still_wanted = std::move(still_wanted)});
}

}  // namespace carbon::planning
