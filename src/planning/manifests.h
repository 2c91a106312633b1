#pragma once

#include "auth/context.h"
#include "iceberg/scan/manifests.h"

namespace carbon::planning {

/// They are read with Carbon's own key, so a file outside the table's locations is refused. `cache` may be null.
Result<iceberg::Manifests> manifests_of(const catalog::Context& context, const catalog::TablePtr& table,
                                        iceberg::ManifestCache* cache, Guard still_wanted);

}  // namespace carbon::planning
