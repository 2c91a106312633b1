#include "api/admin/routes.h"
#include "base/text.h"
#include "events/cloud_event.h"
#include "events/feed.h"
#include "events/webhooks.h"

namespace carbon::api::admin {
namespace {
namespace event_handlers {

http::Response batch_response(const Call& call, const std::vector<ledger::Entry>& entries) {
  json::Array events;
  for (const ledger::Entry& entry : entries) events.push_back(events::cloud_event(call.context.tenant().id, entry));
  return {.headers = concat("Content-Type: ", events::event_batch_media_type, "\r\n"), .body = json::serialize(events)};
}

Answer read_events(Call& call) {
  CARBON_ASSIGN(const auto asked, call.query("wait_timeout"));
  CARBON_ASSIGN(const auto timeout, parse_wait(asked.value_or("0s")));
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  CARBON_ASSIGN(const std::vector<ledger::Entry> entries, entries_in_query(call));
  if (entries.empty() && timeout.count() > 0) {
    call.pause = {
        .start = [&feed = call.service.feed, tenant = call.context.tenant().id, seen = view.state().revision.seq,
                  timeout](auto resume) { feed.await(tenant, seen, timeout, std::move(resume)); },
        .answer = [](Call& later) -> Answer {
          return entries_in_query(later).transform(std::bind_front(batch_response, std::cref(later)));
        }};
  }
  return batch_response(call, entries);
}

Answer create(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  return json_answer(events::create_webhook(call.context, fields));
}

Answer list(Call& call) {
  CARBON_ASSIGN(const json::Array hooks, events::list_webhooks(call.context));
  return http::json_response(json::Object{{"webhooks", hooks}, {"next", nullptr}});
}

Answer get(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return json_answer(events::find_webhook(call.context, name));
}

Answer update(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  return json_answer(events::update_webhook(call.context, name, fields));
}

Answer remove(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return no_content(events::remove_webhook(call.context, name));
}

}  // namespace event_handlers
}  // namespace

void add_event_routes(const RouteGroup& tenant) {
  using namespace event_handlers;
  tenant.add({"GET", "/events", "events.read", read_events});
  tenant.add({"POST", "/webhooks", "webhook.create", create});
  tenant.add({"GET", "/webhooks", "webhook.list", list});
  tenant.add({"GET", "/webhooks/{name}", "webhook.get", get});
  tenant.add({"PATCH", "/webhooks/{name}", "webhook.update", update});
  tenant.add({"DELETE", "/webhooks/{name}", "webhook.remove", remove});
}

}  // namespace carbon::api::admin
