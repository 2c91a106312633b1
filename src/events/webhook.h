#pragma once

#include "database/mapping.h"

namespace carbon::events {

/// While a webhook is behind, it has a job of this kind, whose key is its name.
inline constexpr const char* delivery_kind = "webhook";

struct Webhook {
  std::string name;
  std::string url;
  std::vector<std::string> types;  ///< how the types of its events start; empty for all
  std::int64_t batch_size = 1;
  std::string sealed_secret;
  std::string owner;
  std::string claims;
  std::int64_t created_ms = 0;
  bool paused = false;
  std::int64_t after = 0;
  std::optional<std::int64_t> delivered_ms;
};

const database::Mapping<Webhook>& webhook_rows();

}  // namespace carbon::events
