#pragma once

#include "auth/context.h"

/// All of these need AUDIT_READ, and take and give what the API does. Whoever last changed a webhook owns it, and it
/// delivers only while they hold that privilege.
namespace carbon::events {

/// The answer has the secret.
Result<json::Object> create_webhook(const catalog::Context& context, const json::Fields& request);
/// It is then tried at once. With `rotate_secret`, the answer has the new secret.
Result<json::Object> update_webhook(const catalog::Context& context, const std::string& name,
                                    const json::Fields& request);
Result<void> remove_webhook(const catalog::Context& context, const std::string& name);

Result<json::Object> find_webhook(const catalog::Context& context, const std::string& name);
Result<json::Array> list_webhooks(const catalog::Context& context);

}  // namespace carbon::events
