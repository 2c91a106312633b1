#pragma once

#include "admin/grants.h"
#include "cutover/link.h"
#include "state/page.h"

/// What operators ask about a tenant's tables while it has an upstream, and tell it about them.
namespace carbon::cutover {

/// Its name, who has its pointer, and its name at the upstream.
Result<json::Object> describe(const Session& session, ObjectId table);
Result<catalog::Page<json::Object>> list_tables(const Session& session, const catalog::PageRequest& request);

using Grants = std::vector<std::pair<catalog::SubjectName, access::Privilege>>;
/// Links the upstream's table, and grants on it. Fails with gone if it has been cut over and dropped.
Result<ObjectId> map_table(const Session& session, const Linking& wanted, const Grants& grants);

/// Undoes that, and leaves the upstream as it is.
Result<void> forget_table(const Session& session, ObjectId table);

/// What has happened at the upstream without passing Carbon, oldest first.
Result<catalog::Page<json::Object>> list_bypasses(const Session& session, const catalog::PageRequest& request);

/// Gives up the table's unanswered commits, unless they turn out to have landed. Gives how many.
Result<std::int64_t> abandon(const Session& session, ObjectId table);

}  // namespace carbon::cutover
