#pragma once

#include <functional>
#include <optional>

#include "auth/context.h"

namespace carbon::catalog {

/// How long clients may reuse a key. Carbon keeps it twice as long.
inline constexpr std::int64_t idempotency_minutes = 30;

/// Runs `attempt` unless the context's key has been used. Gives nothing if `attempt` ran and succeeded, and the earlier
/// Change::outcome() if the request had succeeded before. A refusal is final: it is stored, and given again. Fails with
/// bad_request if the caller used the key for another request.
Result<std::optional<json::Object>> run_once(const Context& context, const std::function<Result<void>()>& attempt);

/// For Context::change(). Fails if the key has been stored meanwhile.
Result<void> store_outcome(const Context& context, Draft& draft, const json::Object& outcome);

}  // namespace carbon::catalog
