#include "events/cloud_event.h"

#include "base/clock.h"
#include "base/text.h"

namespace carbon::events {

CloudEvent cloud_event(TenantId tenant, const ledger::Entry& entry) {
  return {.id = entry.id,
          .source = "/api/v1/tenants/" + tenant.text(),
          .type = concat(event_type_prefix, entry.type),
          .time = entry.time_ms,
          .sequence = fmt::format("{:020}", entry.seq),
          .subject = entry.object_id,
          .data = shown(entry)};
}

}  // namespace carbon::events
