#pragma once

#include "auth/context.h"
#include "tables/labels.h"

namespace carbon::catalog {

struct ShownFacts {
  json::Nullable<std::int64_t> rows;
  json::Nullable<std::int64_t> files;
  json::Nullable<std::int64_t> bytes;
  json::Nullable<std::int64_t> delete_files;
  bool rows_are_upper_bound = false;
  std::vector<std::string> missing_totals;
  json::Nullable<json::BigId> snapshot_id;
  std::int64_t schema_id = 0;
  json::Time last_commit_at;
  json::Nullable<json::Time> last_write_at;
  json::Text last_writer;

  static json::About about() {
    return {.description = "From the current snapshot. A total that its writer left out is null.",
            .notes = {{"rows_are_upper_bound", "Deleted rows may be counted"},
                      {"last_write_at", "When its rows last changed"}}};
  }
};

ShownFacts shown(const Facts& facts, Kind kind);

struct ShownTotals {
  std::int64_t tables = 0;
  std::int64_t views = 0;
  json::Nullable<std::int64_t> rows;
  json::Nullable<std::int64_t> files;
  json::Nullable<std::int64_t> bytes;
  std::int64_t tables_with_upper_bound = 0;
  std::int64_t tables_with_missing_totals = 0;
  std::int64_t tables_with_missing_rows = 0;
  json::Nullable<json::Time> last_write_at;

  static json::About about() {
    return {.name = "Totals",
            .description =
                "Over the tables that the caller can see. A sum is null if only tables that lack that total could add "
                "to it",
            .notes = {{"tables_with_missing_rows", "Those of them whose row count is missing"}}};
  }
};

struct NamespaceTotals {
  ShownLabels labels;
  Path space;
  ShownTotals totals;

  static json::About about() { return {.flat = "labels"}; }
};

struct TotalsTree {
  NamespaceTotals top;
  std::vector<NamespaceTotals> namespaces;

  static json::About about() { return {.flat = "top"}; }
};

/// The sums over the live tables that the caller can see in and below a namespace, or with an empty path in the tenant;
/// and the same for each namespace directly below.
Result<TotalsTree> totals_of(const Context& context, const Path& space);

}  // namespace carbon::catalog
