#include "events/webhooks.h"

#include <algorithm>

#include "admin/tenants.h"
#include "auth/authentication.h"
#include "base/codec.h"
#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "events/cloud_event.h"
#include "events/webhook.h"
#include "outbound/hosts.h"

namespace carbon::events {
namespace {

using access::Privilege;
using database::Rows;
using database::Statement;

constexpr std::size_t max_webhooks = 100;
constexpr std::size_t max_url_bytes = 2048;
constexpr std::size_t max_types = 100;

Statement select_all(TenantId tenant) { return {webhook_rows().select("ORDER BY name"), {tenant}}; }

Result<Webhook> named(const Rows& rows, const std::string& name) {
  const auto found = std::ranges::find(rows, name, [](const database::Row& row) { return row[0].text(); });
  if (found == rows.end()) return not_found("There is no webhook {}", name);
  return webhook_rows().read(*found);
}

bool is_in_charge(const catalog::View& view, const Webhook& hook) {
  return hook.owner == view.context().caller().name || view.decide({}).held.has(Privilege::catalog_manage_access);
}

Result<Webhook> to_change(const catalog::View& view, const Rows& rows, const std::string& name) {
  CARBON_ASSIGN(Webhook hook, named(rows, name));
  if (!is_in_charge(view, hook)) CARBON_TRY(view.require_on_tenant(Privilege::catalog_manage_access));
  return hook;
}

/// Under the tenant's lock.
Result<Rows> all_for_change(catalog::Change& change) {
  CARBON_TRY(change.require_on_tenant(Privilege::audit_read));
  return change.draft().transaction().run(select_all(change.draft().tenant()));
}

WebhookSettings settings_of(const Webhook& hook) {
  return {hook.url, hook.types, hook.batch_size, hook.paused, hook.after};
}

ShownWebhook describe(const Webhook& hook, const catalog::State& state, const jobs::Job& job = {}) {
  const std::int64_t next_try_ms = job.due_ms.value_or(job.started_ms.value_or(0));
  return {hook.name,
          settings_of(hook),
          hook.owner,
          hook.created_ms,
          std::max<std::int64_t>(state.revision.seq - hook.after, 0),
          job.failures,
          job.error,
          job.failures > 0 ? std::optional(next_try_ms) : std::nullopt,
          hook.delivered_ms};
}

Result<void> edit(Webhook& hook, const catalog::View& view, const json::Patch<WebhookSettings>& update) {
  const auto [url, types, batch_size, paused, after] = json::patched(settings_of(hook), update);
  std::tie(hook.url, hook.types, hook.batch_size, hook.paused, hook.after) =
      std::tie(url, types, batch_size, paused, after);
  std::erase(hook.types, "");
  for (std::string& type : hook.types) {
    type = to_lower(without_trailing(type, '*'));
    if (!type.starts_with(event_type_prefix)) type.insert(0, event_type_prefix);
    CARBON_TRY(catalog::check_name("type", type, view.context().limits()));
  }
  if (hook.types.size() > max_types) return bad_request("A webhook can have at most {} types", max_types);
  if (hook.url.size() > max_url_bytes) return bad_request("The URL can have at most {} bytes", max_url_bytes);
  if (const std::int64_t last = view.state().revision.seq; hook.after < 0 || hook.after > last) {
    return bad_request("after must be from 0 to {}, which is the ledger's last entry", last);
  }
  CARBON_TRY(outbound::address_of(hook.url));
  return hook.paused ? Result<void>() : catalog::check_may_call(view, hook.url);
}

/// Ends the delivery that is under way, and the pause after a failure.
Result<ShownWebhook> store(catalog::Change& change, Webhook hook, std::string event) {
  const identity::Caller& caller = change.context().caller();
  hook.owner = caller.name;
  hook.claims = catalog::stored_claims(caller);
  change.draft().write(webhook_rows().store(change.draft().tenant(), hook));
  change.draft().write(jobs::withdraw(change.draft().tenant(), delivery_kind, hook.name));
  // Not the whole URL, whose path may be a secret.
  change.record(
      {.type = std::move(event),
       .object_id = hook.name,
       .detail = {
           {"host", outbound::address_of(hook.url).value().text()}, {"paused", hook.paused}, {"after", hook.after}}});
  return describe(hook, change.state());
}

struct Secret {
  std::string sealed;
  std::string shown;  ///< as the libraries for Standard Webhooks take it
};

Result<Secret> new_secret(const catalog::Context& context) {
  CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
  const std::string key = crypto::random_bytes(32);
  return Secret{keyring->seal(key), "whsec_" + to_base64(key)};
}

}  // namespace

Result<ShownWebhook> create_webhook(const catalog::Context& context, const NewWebhook& request) {
  CARBON_ASSIGN(const Secret secret, new_secret(context));
  return context.change<ShownWebhook>([&](catalog::Change& change) -> Result<ShownWebhook> {
    CARBON_ASSIGN(const Rows all, all_for_change(change));
    Webhook hook{.name = request.name,
                 .sealed_secret = secret.sealed,
                 .created_ms = change.draft().now_ms(),
                 .after = change.state().revision.seq};
    CARBON_TRY(catalog::check_name("webhook", hook.name, context.limits(), "/"));
    if (named(all, hook.name)) return already_exists("The webhook {} already exists", hook.name);
    if (all.size() >= max_webhooks) return bad_request("A tenant can have at most {} webhooks", max_webhooks);
    CARBON_TRY(edit(hook, change, request.settings));
    CARBON_ASSIGN(ShownWebhook shown, store(change, hook, "webhook.created"));
    shown.secret = secret.shown;
    return shown;
  });
}

Result<ShownWebhook> update_webhook(const catalog::Context& context, const std::string& name,
                                    const WebhookUpdate& request) {
  CARBON_ASSIGN(const Secret secret, new_secret(context));
  return context.change<ShownWebhook>([&](catalog::Change& change) -> Result<ShownWebhook> {
    CARBON_ASSIGN(const Rows all, all_for_change(change));
    CARBON_ASSIGN(Webhook hook, to_change(change, all, name));
    CARBON_TRY(edit(hook, change, request.settings));
    if (request.rotate_secret) hook.sealed_secret = secret.sealed;
    CARBON_ASSIGN(ShownWebhook shown,
                  store(change, hook, request.rotate_secret ? "webhook.rotated" : "webhook.updated"));
    if (request.rotate_secret) shown.secret = secret.shown;
    return shown;
  });
}

Result<void> remove_webhook(const catalog::Context& context, const std::string& name) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const Rows all, all_for_change(change));
    CARBON_TRY(to_change(change, all, name));
    change.draft().write({webhook_rows().erase_one, {context.tenant().id, name}});
    change.draft().write(jobs::withdraw(context.tenant().id, delivery_kind, name));
    change.record({.type = "webhook.deleted", .object_id = name});
    return {};
  });
}

Result<catalog::Page<ShownWebhook>> list_webhooks(const catalog::Context& context) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(view.require_on_tenant(Privilege::audit_read));
  CARBON_ASSIGN(const Rows rows, context.catalog().database.read(select_all(context.tenant().id)));
  catalog::Page<ShownWebhook> hooks({});
  for (const database::Row& row : rows) {
    Webhook hook = webhook_rows().read(row);
    if (!is_in_charge(view, hook)) hook.url = outbound::address_of(hook.url).value().text();
    CARBON_ASSIGN(const auto delivery,
                  jobs::find_unfinished(context.catalog().database, context.tenant().id, delivery_kind, hook.name));
    hooks.items.push_back(describe(hook, view.state(), delivery.value_or({})));
  }
  return hooks;
}

Result<ShownWebhook> find_webhook(const catalog::Context& context, const std::string& name) {
  CARBON_ASSIGN(const auto hooks, list_webhooks(context));
  const auto found = std::ranges::find(hooks.items, name, &ShownWebhook::name);
  if (found == hooks.items.end()) return not_found("There is no webhook {}", name);
  return *found;
}

}  // namespace carbon::events
