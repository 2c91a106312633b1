#include "api/admin/routes.h"
#include "base/text.h"
#include "events/cloud_event.h"
#include "events/feed.h"
#include "events/webhooks.h"
#include "tables/inspect.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace event_handlers {

using Batch = std::vector<events::CloudEvent>;

Answer batch_at(const Context& context, const LedgerPlace& place) {
  CARBON_ASSIGN(const auto entries,
                catalog::read_ledger(context, {place.after, place.size.limit, place.object_id}, place.after_operation));
  json::Array batch;
  for (const ledger::Entry& entry : entries)
    batch.push_back(json::write(events::cloud_event(context.tenant().id, entry)));
  return http::Response{.headers = concat("Content-Type: ", events::event_batch_media_type, "\r\n"),
                        .body = json::serialize(batch)};
}

Described<Batch> read_events(Call& call, const View& view, const Parameters<LedgerPlace>& place,
                             const Parameters<Waiting>& waiting) {
  CARBON_ASSIGN(http::Response now, batch_at(call.context, place));
  const std::chrono::seconds timeout = waiting.wait_timeout.seconds;
  if (now.body == "[]" && timeout.count() > 0) {
    call.pause = {
        .start = [&feed = call.service.feed, tenant = call.context.tenant().id, seen = view.state().revision.seq,
                  timeout](auto resume) { feed.await(tenant, seen, timeout, std::move(resume)); },
        .answer = [place](Call& later) { return batch_at(later.context, place); }};
  }
  return now;
}

struct Revision {
  Uuid revision;

  static About about() { return {.notes = {{"revision", "Random, and another after each change to the tenant"}}}; }
};

/// It tells nothing of any object, so it leaves no access event.
Result<Revision> read_revision(const View& view) { return Revision{view.state().revision.token}; }

}  // namespace event_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_event_routes(const Scope& tenant) {
  using namespace event_handlers;
  tenant.add({"GET", "/events", "events.read", "readEvents", "The ledger as CloudEvents, in order", "",
              events::event_batch_media_type},
             read_events);
  tenant.add({"GET", "/revision", "revision.read", "getRevision", "For noticing that something has changed"},
             event_handlers::read_revision, quick);
  tenant.add({"POST", "/webhooks", "webhook.create", "createWebhook", "Add a webhook"}, events::create_webhook);
  tenant.add({"GET", "/webhooks", "webhook.list", "listWebhooks", "The webhooks", "webhooks"}, events::list_webhooks);
  tenant.add({"GET", "/webhooks/{name}", "webhook.get", "getWebhook", "A webhook"}, events::find_webhook);
  tenant.add({"PATCH", "/webhooks/{name}", "webhook.update", "updateWebhook",
              "Change it, and become its owner; `after` replays"},
             events::update_webhook);
  tenant.add({"DELETE", "/webhooks/{name}", "webhook.remove", "removeWebhook", "Delete a webhook"},
             events::remove_webhook);
}

}  // namespace carbon::api::admin
