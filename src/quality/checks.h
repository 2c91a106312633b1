#pragma once

#include "quality/check.h"
#include "state/page.h"

/// What people do with checks, in the API's terms. Looking needs only that the table is visible, and the rest
/// TABLE_WRITE_PROPERTIES. A check runs with the rights of whoever added it, which must include TABLE_READ_DATA.
namespace carbon::quality {

Result<json::Object> add_check(const catalog::Context& context, ObjectId table, const json::Fields& request);
/// Its verdicts stay in the ledger only.
Result<void> remove_check(const catalog::Context& context, ObjectId table, const std::string& name);
/// Queues a run of all the table's checks.
Result<void> request_checks(const catalog::Context& context, ObjectId table);

/// The table's tier, and its checks with their latest verdicts.
Result<json::Object> quality_of(const catalog::Context& context, ObjectId table);
Result<catalog::Page<json::Object>> list_verdicts(const catalog::Context& context, ObjectId table,
                                                  const catalog::PageRequest& request);

}  // namespace carbon::quality
