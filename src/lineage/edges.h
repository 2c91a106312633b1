#pragma once

#include "auth/catalog.h"
#include "state/draft.h"

/// A condition on a row of `lineage`: it is the latest of its edges, and one of its ends is outside the catalog.
#define CARBON_LATEST_OUTSIDE_EDGE "is_latest = 1 AND (substr(target, 1, 1) = '[' OR substr(source, 1, 1) = '[')"

namespace carbon::lineage {

/// One end of an edge.
struct End {
  /// For a dataset outside the catalog.
  static std::string outside(std::string_view space, std::string_view name) {
    return json::serialize(json::Array{space, name});
  }

  std::string node;  ///< a table's id as text, or what outside() gives
  std::optional<std::int64_t> snapshot_id;

  std::optional<ObjectId> table() const { return tenancy::parse_table_id(node); }
};

/// What one statement or run has read to write one target.
struct Flow {
  End target;
  std::vector<End> sources;
  std::string_view known_by;
  std::string run;
  std::optional<std::string> job;
};

/// An edge from each source. Storing a run's again changes only the snapshots and the time. Of a caller's edges from
/// one source to a target outside, only those of the last 100 snapshots are kept.
void store_flow(catalog::Draft& draft, const identity::Caller& caller, const Flow& flow);

/// Registers the tables, and the job that deletes old edges which a later one has replaced or whose target is outside,
/// and runs that have long been silent.
void add_edges(catalog::Catalog& catalog, std::int64_t lineage_seconds);

}  // namespace carbon::lineage
