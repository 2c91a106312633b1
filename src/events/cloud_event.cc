#include "events/cloud_event.h"

#include "base/clock.h"
#include "base/text.h"

namespace carbon::events {

json::Object cloud_event(TenantId tenant, const ledger::Entry& entry) {
  json::Object event{{"specversion", "1.0"},
                     {"id", entry.id.text()},
                     {"source", "/api/v1/tenants/" + tenant.text()},
                     {"type", concat(event_type_prefix, entry.type)},
                     {"time", iso_time(entry.time_ms)},
                     // The extension wants text that sorts.
                     {"sequence", fmt::format("{:020}", entry.seq)},
                     {"datacontenttype", "application/json"}};
  if (entry.object_id) event["subject"] = *entry.object_id;
  event["data"] = to_json(entry);
  return event;
}

}  // namespace carbon::events
