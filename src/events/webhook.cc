#include "events/webhook.h"

namespace carbon::events {

const database::Mapping<Webhook>& webhook_rows() {
  // The table still demands the two columns that jobs have replaced.
  const auto zero = [](const Webhook&) { return database::Value(0); };
  const auto unread = [](Webhook&, const database::Value&) {};
  static const database::Mapping<Webhook> mapping("webhooks", 1,
                                                  {{"name", &Webhook::name},
                                                   {"url", &Webhook::url},
                                                   {"types", &Webhook::types},
                                                   {"batch_size", &Webhook::batch_size},
                                                   {"secret", &Webhook::sealed_secret},
                                                   {"owner", &Webhook::owner},
                                                   {"claims", &Webhook::claims},
                                                   {"created_ms", &Webhook::created_ms},
                                                   {"paused", &Webhook::paused},
                                                   {"after_seq", &Webhook::after},
                                                   {"delivered_ms", &Webhook::delivered_ms},
                                                   {"due_ms", zero, unread},
                                                   {"failures", zero, unread}});
  return mapping;
}

}  // namespace carbon::events
