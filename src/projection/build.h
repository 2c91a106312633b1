#pragma once

#include "planning/manifests.h"
#include "projection/demands.h"
#include "sql/sessions.h"

namespace carbon::projection {

/// What builds work with.
struct Tools {
  catalog::Catalog& catalog;
  const Options& options;
  sql::Sessions& sessions;
  const sql::Addresses addresses;
  const std::int64_t max_seconds;
  iceberg::ManifestCache& manifests;
  const std::atomic<bool>& is_stopping;
};

/// Brings one projection up to its source, if that is due and no other replica does. A build's own failure is recorded
/// with its demand.
Result<void> build(const Tools& tools, const DemandKey& key);

}  // namespace carbon::projection
