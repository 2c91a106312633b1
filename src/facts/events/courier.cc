#include "facts/events/courier.h"

#include <algorithm>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/log.h"
#include "base/text.h"
#include "catalog/authentication.h"
#include "catalog/inspect.h"
#include "catalog/tenants.h"
#include "facts/events/cloud_event.h"
#include "outbound/http_client.h"

namespace carbon::facts {
namespace {

using database::Rows;
using namespace std::chrono_literals;

constexpr auto turn_length = 1s;
constexpr std::int64_t first_backoff_ms = 200;
constexpr std::size_t entries_per_filtered_read = 200;

bool wants(const Webhook& hook, const ledger::Entry& entry) {
  const std::string type = concat(event_type_prefix, entry.type);
  return hook.types.empty() ||
         std::ranges::any_of(hook.types, [&](const auto& start) { return type.starts_with(start); });
}

Error as_owners(const Webhook& hook, const Error& error) {
  if (error.kind == ErrorKind::unavailable) return error;
  return {error.kind,
          fmt::format("It has the rights of {}, until someone else updates it. {}", hook.owner, error.message)};
}

}  // namespace

Courier::Courier(catalog::Catalog& catalog, const Options& options)
    : catalog_(catalog),
      options_(options),
      pool_({.threads = 32, .threads_per_lane = 4, .waiting_per_lane = 128, .gives_way = true}) {}

Courier::~Courier() {
  is_stopping_ = true;
  pool_.stop();
}

Result<void> Courier::tend() {
  const database::Statement select{
      "SELECT w.tenant_id, w.name FROM webhooks w JOIN revisions r ON r.tenant_id = w.tenant_id"
      " WHERE w.paused = 0 AND w.due_ms <= $1 AND r.seq > w.after_seq",
      {catalog_.clock.now_ms()}};
  CARBON_ASSIGN(const Rows due, catalog_.database.read(select));
  if (due.empty()) return {};
  // A restored copy must not speak for the live catalog.
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog_.states.latest({}));
  if (platform->setup().settings.paused) return {};
  for (const database::Row& row : due) wake(row[0].id<TenantId>(), row[1].text());
  return {};
}

void Courier::wake(TenantId tenant, const std::string& name) {
  const auto work = [this, tenant, name] {
    const Result<bool> has_more = without_exceptions([&] { return take_turn(tenant, name); });
    if (!has_more) log::error(fmt::format("Cannot serve the webhook {}. {}", name, has_more.error().message));
    {
      const std::scoped_lock lock(mutex_);
      busy_.erase({tenant, name});
    }
    if (has_more.value_or(false)) wake(tenant, name);
  };
  const std::scoped_lock lock(mutex_);
  if (!busy_.contains({tenant, name}) && pool_.submit(tenant.hex(), work)) busy_.emplace(tenant, name);
}

Result<bool> Courier::take_turn(TenantId tenant, const std::string& name) {
  const Uuid turn = Uuid::random();
  const std::int64_t now_ms = catalog_.clock.now_ms();
  CARBON_ASSIGN(const Rows claimed,
                catalog_.database.write_returning(
                    {"UPDATE webhooks SET turn = $3, due_ms = $4 WHERE tenant_id = $1 AND name = $2 AND paused = 0"
                     " AND due_ms <= $5 RETURNING " CARBON_WEBHOOK_COLUMNS,
                     {tenant, name, turn, now_ms + ((options_.webhook_timeout_seconds + 3) * 1000), now_ms}}));
  if (claimed.empty()) return false;
  Webhook hook = Webhook::in(claimed.front());

  const database::Statement still_ours{"SELECT 1 FROM webhooks WHERE tenant_id = $1 AND name = $2 AND turn = $3",
                                       {tenant, name, turn}};
  Result<bool> has_more = true;
  for (const Instant end = this_instant() + turn_length; has_more == true && this_instant() < end && !is_stopping_;) {
    CARBON_ASSIGN(const Rows ours, catalog_.database.read(still_ours));
    if (ours.empty()) return false;
    has_more = deliver_next(tenant, hook);
  }
  hook.due_ms = 0;
  if (!has_more && !is_stopping_) {
    const std::int64_t backoff_ms = first_backoff_ms * (1LL << std::min<std::int64_t>(hook.failures++, 30));
    hook.due_ms = catalog_.clock.now_ms() + std::min(backoff_ms, options_.webhook_backoff_seconds * 1000);
    hook.fault = printable(has_more.error().message);
  }
  CARBON_TRY(catalog_.database.write(
      {{"UPDATE webhooks SET turn = NULL, after_seq = $4, due_ms = $5, failures = $6, fault = $7, delivered_ms = $8"
        " WHERE tenant_id = $1 AND name = $2 AND turn = $3",
        {tenant, name, turn, hook.after, hook.due_ms, hook.failures, hook.fault, hook.delivered_ms}}}));
  return has_more.value_or(false);
}

Result<bool> Courier::deliver_next(TenantId tenant, Webhook& hook) {
  const auto blame = std::bind_front(as_owners, std::cref(hook));
  CARBON_ASSIGN(auto owner, catalog::authenticate_stored(catalog_, hook.claims, "webhook").transform_error(blame));
  CARBON_ASSIGN(const auto context, catalog::Context::in_tenant(catalog_, std::move(owner), tenant.text(),
                                                                {"webhook.deliver"}, Blocking::allowed)
                                        .transform_error(blame));
  if (context.platform().setup().settings.paused) return false;
  const auto batch_size = static_cast<std::size_t>(hook.batch_size);
  const ledger::Query query{hook.after, std::max(batch_size, hook.types.empty() ? 1 : entries_per_filtered_read)};
  CARBON_ASSIGN(const auto entries, catalog::read_ledger(context, query, std::nullopt).transform_error(blame));

  json::Array events;
  std::int64_t last = hook.after;
  for (const ledger::Entry& entry : entries) {
    if (events.size() == batch_size) break;
    if (wants(hook, entry)) events.push_back(cloud_event(tenant, entry));
    last = entry.seq;
  }
  if (!events.empty()) {
    CARBON_ASSIGN(const catalog::View view, context.view());
    CARBON_TRY(catalog::check_may_call(view, hook.url));
    CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
    CARBON_ASSIGN(const std::string secret, keyring->unseal(hook.sealed_secret));
    CARBON_TRY(post(hook, secret, events));
    hook.delivered_ms = catalog_.clock.now_ms();
  }
  hook.after = last;
  hook.failures = 0;
  hook.fault.reset();
  return !entries.empty();
}

/// Signed as Standard Webhooks has it.
Result<void> Courier::post(const Webhook& hook, std::string_view secret, const json::Array& events) {
  const bool is_batch = hook.batch_size > 1;
  std::string id(events.front().at("id").as_string());
  if (is_batch) id += fmt::format("-{}", events.size());
  const std::string time = std::to_string(catalog_.clock.now_ms() / 1000);
  std::string body = is_batch ? json::serialize(events) : json::serialize(events.front());
  const std::string signature = to_base64(crypto::hmac_sha256(secret, concat(id, ".", time, ".", body)));
  const outbound::Request request{
      .method = "POST",
      .url = hook.url,
      .headers = {concat("Content-Type: ", is_batch ? event_batch_media_type : one_event_media_type),
                  "Expect:", "User-Agent: Carbon", "webhook-id: " + id, "webhook-timestamp: " + time,
                  "webhook-signature: v1," + signature},
      .body = std::move(body),
      .timeout = std::chrono::seconds(options_.webhook_timeout_seconds),
      .max_response_bytes = 1 * mib,
      .is_abandoned = &is_stopping_};
  CARBON_ASSIGN(const outbound::Response response, outbound::send(request));
  // Its body is not shown, so that a webhook cannot be used to read from a host.
  if (response.status < 200 || response.status > 299) return unavailable("The receiver answered {}", response.status);
  return {};
}

}  // namespace carbon::facts
