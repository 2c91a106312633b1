#pragma once

#include "pipelines/runs.h"
#include "state/page.h"

/// Materialized views and their runs, as a caller is shown them. It needs TABLE_READ_PROPERTIES.
namespace carbon::pipelines {

struct ShownRun {
  OperationId statement_id;
  Outcome outcome = Outcome::failed;
  json::Nullable<Method> method;
  json::Text reason;
  json::Nullable<std::string> error;
  json::Nullable<std::string> requested_by;
  json::Time started_at;
  json::Time ended_at;
  json::Nullable<std::int64_t> rows_added;
  json::Nullable<std::int64_t> rows_removed;
  json::Nullable<json::BigId> snapshot_id;

  static json::About about() {
    return {.name = "RefreshRun",
            .notes = {{"reason", "For its method; or why it was blocked, or waits"},
                      {"requested_by", "Null if a target lag called for it"}}};
  }
};

struct ShownView {
  struct Source {
    tenancy::TableId table_id;
    catalog::TableName name;
    json::OneOf<"table view materialized_view foreign_table"> kind;

    static json::About about() { return {.name = "ViewSource", .flat = "name"}; }
  };

  tenancy::TableId table_id;
  catalog::TableName name;
  json::OneOf<"fresh stale refreshing paused blocked waiting failing"> state;
  json::Nullable<std::int64_t> target_lag_seconds;
  std::int64_t lag_seconds = 0;
  bool is_late = false;
  Mode refresh_mode = Mode::automatic;
  Method method = Method::full;
  std::string method_reason;
  std::string run_as;
  std::string query;
  std::vector<Source> sources;
  json::Nullable<std::int64_t> rows;
  bool rows_are_upper_bound = false;
  std::int64_t ledger_seq = 0;
  json::Time current_at;
  json::Nullable<json::Time> next_refresh_at;
  json::Nullable<ShownRun> last_run;

  static json::About about() {
    return {.name = "MaterializedView",
            .flat = "name",
            .notes = {{"lag_seconds", "For how long it has lacked a change"},
                      {"method", "Of a refresh after appends"},
                      {"sources", "Those that the caller can see, the tables behind plain views included"},
                      {"ledger_seq", "It equals its query at this position of the ledger, which was at `current_at`"}}};
  }
};

Result<ShownView> show_view(const catalog::View& view, ObjectId table);
/// In order of id.
Result<catalog::Page<ShownView>> list_views(const catalog::View& view, const catalog::PageRequest& request);
/// The newest first.
Result<std::vector<ShownRun>> list_runs(const catalog::View& view, ObjectId table);

/// Of all tenants' views, for the operator.
Result<std::vector<std::pair<TenantId, Status>>> read_view_health(database::Database& database);

}  // namespace carbon::pipelines
