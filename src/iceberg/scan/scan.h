#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "iceberg/scan/content_file.h"
#include "iceberg/scan/expression_json.h"
#include "iceberg/table_metadata.h"

namespace carbon::iceberg {

/// A partition spec as one scan meets it.
struct Layout {
  struct Slot {
    std::int32_t id;
    Type type;
    bool is_shown;  ///< If not, clients know no type for it, and take only null.
  };

  const PartitionSpec* spec;
  std::vector<Slot> slots;
  Expression filter;       ///< projected
  Expression sure_filter;  ///< the same without the fields that DuckDB miscomputes

  bool is_partitioned() const;
  /// False only if no row that the file holds or deletes can match the scan's filter.
  bool may_hold(const ContentFile& file) const;
  /// Fails with bad_request for a value that is not of its field's type.
  Result<std::vector<Value>> partition_of(const ContentFile& file) const;
};

/// A request to plan, bound to the table that it borrows.
struct Scan {
  /// None for an empty table, and for an incremental scan the appends in its range.
  std::vector<const Snapshot*> snapshots;
  bool is_incremental = false;
  Filter filter;
  /// Whether the client may write out again all rows of a file that matches, and so must skip none and miss no delete.
  bool reads_whole_files = false;
  std::vector<std::int32_t> stats_ids;
  std::map<std::int32_t, Layout> layouts;        ///< by spec id
  std::map<std::int32_t, const Field*> columns;  ///< by id: all that the table has had, each as it was last

  /// Fails with bad_request if the table has no such spec.
  Result<const Layout*> layout(std::int32_t spec_id) const;
};

/// A scan of whole files, with every delete that applies to them. The snapshot may be null. Types are those of
/// `schema`, if one is given: a replacement can give a column any other.
Scan scan_of(const TableMetadata& table, const Snapshot* snapshot, Expression filter = {},
             const Schema* schema = nullptr);

/// Whether the client can rewrite data files, and is of a kind that may do so without saying.
enum class MayRewrite : bool { no, yes };

/// Reads a PlanTableScanRequest. Fails with bad_request.
Result<Scan> parse_scan(const TableMetadata& table, const json::Value& request,
                        MayRewrite may_rewrite = MayRewrite::no);

}  // namespace carbon::iceberg
