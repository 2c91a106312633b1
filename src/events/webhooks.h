#pragma once

#include "auth/context.h"
#include "state/page.h"

/// All of these need AUDIT_READ. Whoever last changed a webhook owns it, and it
/// delivers only while they hold that privilege.
namespace carbon::events {

struct WebhookSettings {
  std::string url;
  std::vector<std::string> types;
  std::int64_t batch_size = 1;
  bool paused = false;
  std::int64_t after = 0;

  static json::About about() {
    return {.ranges = {{"batch_size", 1, 1000}},
            .notes = {{"types", "How the types of its events start; empty for all"},
                      {"after", "The ledger entry up to which it has had all"}}};
  }
};

struct NewWebhook {
  std::string name;
  json::Patch<WebhookSettings> settings;

  static json::About about() { return {.required = "url"}; }
};

struct WebhookUpdate {
  json::Patch<WebhookSettings> settings;
  bool rotate_secret = false;

  static json::About about() { return {.defaults = "rotate_secret"}; }
};

struct ShownWebhook {
  std::string name;
  WebhookSettings settings;
  std::string owner;
  json::Time created_at;
  std::int64_t behind = 0;
  std::int64_t failures = 0;
  json::Nullable<std::string> error;
  json::Nullable<json::Time> next_try_at;
  json::Nullable<json::Time> last_delivery_at;
  std::optional<std::string> secret;

  static json::About about() {
    return {.name = "Webhook", .flat = "settings", .notes = {{"secret", "Only when it is new"}}};
  }
};

/// The answer has the secret.
Result<ShownWebhook> create_webhook(const catalog::Context& context, const NewWebhook& request);
/// It is then tried at once. With `rotate_secret`, the answer has the new secret.
Result<ShownWebhook> update_webhook(const catalog::Context& context, const std::string& name,
                                    const WebhookUpdate& request);
Result<void> remove_webhook(const catalog::Context& context, const std::string& name);

Result<ShownWebhook> find_webhook(const catalog::Context& context, const std::string& name);
Result<catalog::Page<ShownWebhook>> list_webhooks(const catalog::Context& context);

}  // namespace carbon::events
