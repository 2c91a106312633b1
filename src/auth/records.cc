#include "auth/records.h"

#include "auth/sessions.h"

namespace carbon::catalog {
namespace {

std::int64_t access_event_age_ms(const StatePtr& platform) {
  return (platform ? platform->setup().settings : PlatformSettings()).access_event_seconds * 1000;
}

Result<void> sweep_records(Catalog& catalog) {
  CARBON_TRY(sweep_revocations(catalog));
  CARBON_ASSIGN(const StatePtr platform, catalog.states.latest({}));
  const std::int64_t now_ms = catalog.clock.now_ms();
  CARBON_TRY(catalog.access_log.forget_some_before(now_ms - access_event_age_ms(platform)));
  return catalog.database.write({{"DELETE FROM idempotency_keys WHERE expires_ms < $1", {now_ms}}});
}

}  // namespace

void add_records(Catalog& catalog) {
  catalog.registry.add_table("logins", {{"subject", "principal_id"}});
  catalog.registry.add_table("idempotency_keys");
  catalog.registry.add_table("engine_operations");
  catalog.registry.add_table("engine_loads");
  catalog.jobs.add({.name = "sweep",
                    .run = [&](jobs::Lease&) { return jobs::done(sweep_records(catalog)); },
                    .finders = {jobs::Finder::any("revocations WHERE expires_ms <= $1"),
                                jobs::Finder::any("idempotency_keys WHERE expires_ms < $1"),
                                jobs::Finder::any("access_batches WHERE time_ms < $1",
                                                  [&] { return access_event_age_ms(catalog.states.in_memory({})); })},
                    .stops_while_paused = false});
}

}  // namespace carbon::catalog
