#pragma once

#include <cstdint>
#include <string_view>

#include "database/database.h"

namespace carbon::ledger {

/// Takes or renews the lease until `until_ms`, unless another holds it at `now_ms`; and says whether it did. A lease
/// only spares replicas the same work: its holder may stall past the end, so the work must be safe to repeat.
Result<bool> take_lease(database::Database& database, std::string_view name, Uuid holder, std::int64_t now_ms,
                        std::int64_t until_ms);

}  // namespace carbon::ledger
