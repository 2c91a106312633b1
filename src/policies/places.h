#pragma once

#include <set>

#include "policies/build_requests.h"

/// Where projections' files lie, from before the first is written until the last is deleted.
namespace carbon::policies {

struct Place {
  ObjectId id;
  std::string location;
};

/// A new and empty one, which the attempt holds.
Result<Place> claim_place(const catalog::Context& context, const Attempt& attempt);

struct Contents {
  std::set<std::string> files;
  std::int64_t bytes = 0;
  std::int64_t data_bytes = 0;
};

/// Lists its files, and records their size.
Result<Contents> measure(const catalog::Context& context, const Place& place);

/// Undoes a failed build in a place that was never served.
Result<void> give_up(const catalog::Context& context, const Place& place);
/// Undoes a failed build in a place that is being served.
Result<void> restore(const catalog::Context& context, const Place& place, const Contents& before);

Failure over_quota(const Options& options);

/// For a place that is about to be served, instead of any other of `key`. While the tenant is over its quota, gives up
/// the places that are no longer served, and then the projections that no key can be reading. Fails with too_large if
/// that is not enough.
Result<void> make_room(catalog::Draft& draft, const Place& place, const BuildKey& key, const Options& options,
                       std::int64_t key_horizon_ms);

/// Registers the job that deletes the files of those that nothing has used for as long as a key lives.
void add_place_sweep(catalog::Catalog& catalog);

/// For an erasure: withdraws the table's projections, and deletes at once the files of all of the tenant's that are not
/// served, since those no longer say whose they were.
Result<void> forget_projections(const catalog::Context& context, ObjectId table, const Guard& still_wanted);

}  // namespace carbon::policies
