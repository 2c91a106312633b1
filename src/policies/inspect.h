#pragma once

#include "auth/context.h"
#include "auth/object_name.h"
#include "sql/protocol.h"
#include "state/page.h"

/// What access managers can learn of projections, and of what someone is shown.
namespace carbon::policies {

/// Of the tables on which the caller holds CATALOG_MANAGE_ACCESS.
Result<catalog::Page<json::Object>> list_projections(const catalog::Context& context, std::optional<ObjectId> table,
                                                     const catalog::PageRequest& request);
/// They are built anew when they are next used. It needs CATALOG_MANAGE_ACCESS on the table.
Result<void> drop_projections(const catalog::Context& context, ObjectId table);

struct Preview {
  struct Sample {
    catalog::Context context;  ///< the caller's, with the principal's rights alone
    sql::Query query;
  };

  json::Object verdict;
  std::optional<Sample> sample;  ///< if both can read the table
};

/// Needs CATALOG_MANAGE_ACCESS on the tenant.
Result<Preview> preview(const catalog::Context& context, const catalog::ObjectName& on, const std::string& principal,
                        std::int64_t rows);

}  // namespace carbon::policies
