#pragma once

#include "ledger/ledger.h"

namespace carbon::events {

inline constexpr std::string_view event_type_prefix = "carbon.";
inline constexpr std::string_view one_event_media_type = "application/cloudevents+json";
inline constexpr std::string_view event_batch_media_type = "application/cloudevents-batch+json";

/// A ledger entry in the JSON format of CloudEvents 1.0. It is the same whenever it is made.
json::Object cloud_event(TenantId tenant, const ledger::Entry& entry);

}  // namespace carbon::events
