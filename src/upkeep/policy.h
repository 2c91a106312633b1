#pragma once

#include <cstdint>
#include <map>

#include "base/ids.h"
#include "base/json.h"
#include "base/message.h"
#include "state/state.h"
#include "upkeep/options.h"

namespace carbon::upkeep {

/// What holds for one table. Each field comes from the nearest object that sets it.
struct Policy {
  bool enabled = false;
  bool auto_compact = true;  ///< soon after writes, whether or not it is `enabled`
  bool expire_snapshots = true;
  bool remove_orphans = true;
  bool compact = true;
  bool rewrite_manifests = true;
  std::int64_t interval_seconds = 24LL * 3600;
  std::int64_t max_snapshot_age_seconds = 5LL * 24 * 3600;
  std::int64_t min_snapshots_to_keep = 1;
  std::int64_t orphan_age_seconds = 3LL * 24 * 3600;
  std::int64_t min_input_files = 5;

  static json::About about() {
    constexpr std::int64_t century_s = 36'500LL * 24 * 3600;
    return {.name = "UpkeepFields",
            .defaults = "*",
            .ranges = {{"interval_seconds", 1, century_s},
                       {"max_snapshot_age_seconds", 0, century_s},
                       {"min_snapshots_to_keep", 1, INT32_MAX},
                       {"orphan_age_seconds", 0, century_s},
                       {"min_input_files", 2, INT32_MAX}}};
  }
};

/// A tenant's policies: the fields that each object sets.
using Policies = std::map<ObjectId, json::Object>;

Policy policy_for(const Policies& policies, const catalog::State& state, ObjectId object, const Options& options);

/// Sets the fields that `changes` has, and takes away those that are null there. Fails with bad_request.
Result<void> change_fields(json::Object& fields, const json::Patch<Policy>& changes, const Options& options);

}  // namespace carbon::upkeep
