#include "catalog/sweeps.h"

#include "catalog/sessions.h"
#include "ledger/lease.h"

namespace carbon::catalog {
namespace {

constexpr std::int64_t turn_ms = 10'000;

}  // namespace

Result<bool> take_turn(Catalog& catalog, std::string_view job) {
  if (!catalog.database.is_shared()) return true;
  const std::int64_t now_ms = catalog.clock.now_ms();
  return ledger::take_lease(catalog.database, job, catalog.replica, now_ms, now_ms + turn_ms);
}

Result<void> sweep_records(Catalog& catalog) {
  CARBON_TRY(sweep_revocations(catalog));
  CARBON_ASSIGN(const StatePtr platform, catalog.states.latest({}));
  const std::int64_t now_ms = catalog.clock.now_ms();
  const std::int64_t oldest_event_ms = now_ms - (platform->setup().settings.access_event_seconds * 1000);
  CARBON_ASSIGN(const bool old_events, catalog.access_log.has_before(oldest_event_ms));
  CARBON_ASSIGN(const database::Rows old_keys,
                catalog.database.read({"SELECT 1 FROM idempotency_keys WHERE expires_ms < $1 LIMIT 1", {now_ms}}));
  CARBON_ASSIGN(const bool ours, old_events || !old_keys.empty() ? take_turn(catalog, "sweep") : false);
  if (!ours) return {};
  CARBON_TRY(catalog.access_log.forget_some_before(oldest_event_ms));
  return catalog.database.write({{"DELETE FROM idempotency_keys WHERE expires_ms < $1", {now_ms}}});
}

}  // namespace carbon::catalog
