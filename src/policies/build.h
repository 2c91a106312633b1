#pragma once

#include "planning/manifests.h"
#include "policies/build_requests.h"
#include "sql/sessions.h"

namespace carbon::policies {

/// What builds work with.
struct Tools {
  catalog::Catalog& catalog;
  const Options& options;
  sql::Sessions& sessions;
  const sql::Addresses addresses;
  const std::int64_t max_seconds;
  iceberg::ManifestCache& manifests;
};

/// Brings one projection up to its source. A build's own failure is recorded with its request.
Result<jobs::Next> build(const Tools& tools, jobs::Lease& lease);

}  // namespace carbon::policies
