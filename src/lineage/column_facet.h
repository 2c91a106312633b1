#pragma once

#include <set>

#include "lineage/columns.h"
#include "lineage/edges.h"

namespace carbon::lineage {

/// What OpenLineage's facet `columnLineage` has said, with each column by its name.
struct ReportedColumns {
  std::set<std::string> described;  ///< the outputs that have had the facet
  std::set<ColumnFlow> flows;

  bool operator==(const ReportedColumns&) const = default;
};

inline constexpr std::size_t max_column_flows = 10'000;

/// Gives a dataset's node, or nothing if it is left out.
using ResolveDataset = std::function<Result<std::optional<std::string>>(const json::Value& dataset)>;

/// Adds the facet of an output, if it has one. A field that only filters, joins, groups or sorts is no source.
Result<void> read_column_facet(const json::Value& output, const std::string& node, const ResolveDataset& resolve,
                               ReportedColumns& reported);

/// Stores the edges between the columns of one flow, and carries its sources' protection to its target.
Result<void> store_reported_columns(catalog::Change& change, const Flow& flow, const ReportedColumns& reported);

}  // namespace carbon::lineage
