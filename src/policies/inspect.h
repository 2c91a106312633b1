#pragma once

#include "auth/context.h"
#include "auth/object_name.h"
#include "policies/policy_json.h"
#include "sql/protocol.h"
#include "state/page.h"

/// What access managers can learn of projections, and of what someone is shown.
namespace carbon::policies {

struct ShownProjection {
  catalog::TableName table;
  std::string table_id;
  std::string key;
  ShownRestriction restriction;
  json::OneOf<"ready building waiting stale failed"> state;
  json::Nullable<std::string> error;
  json::Time used_at;
  json::Text location;
  json::Nullable<std::int64_t> rows;
  json::Nullable<std::int64_t> bytes;
  json::Nullable<json::BigId> source_snapshot_id;
  json::Nullable<json::Time> built_at;
  json::Nullable<std::int64_t> build_ms;

  static json::About about() {
    return {.name = "Projection",
            .flat = "table restriction",
            .notes = {{"key", "The same for all who are shown the same"},
                      {"rows", "This and `bytes` are for a caller who can read the whole table"}}};
  }
};

/// Of the tables on which the caller holds CATALOG_MANAGE_ACCESS.
Result<catalog::Page<ShownProjection>> list_projections(const catalog::Context& context, std::optional<ObjectId> table,
                                                        const catalog::PageRequest& request);
/// They are built anew when they are next used. It needs CATALOG_MANAGE_ACCESS on the table.
Result<void> drop_projections(const catalog::Context& context, ObjectId table);

struct Preview {
  struct Sample {
    catalog::Context context;  ///< the caller's, with the principal's rights alone
    sql::Query query;
  };

  struct Verdict {
    std::string principal;
    json::OneOf<"full restricted denied"> access;
    json::Text reason;
    std::set<std::string> policies;
    ShownRestriction restriction;

    static json::About about() { return {.flat = "restriction", .notes = {{"reason", "Why it is denied"}}}; }
  };

  Verdict verdict;
  std::optional<Sample> sample;  ///< if both can read the table
};

/// Needs CATALOG_MANAGE_ACCESS on the tenant.
Result<Preview> preview(const catalog::Context& context, const catalog::ObjectName& on, const std::string& principal,
                        std::int64_t rows);

}  // namespace carbon::policies
