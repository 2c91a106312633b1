#pragma once

#include "ledger/ledger.h"

namespace carbon::events {

inline constexpr std::string_view event_type_prefix = "carbon.";
inline constexpr std::string_view one_event_media_type = "application/cloudevents+json";
inline constexpr std::string_view event_batch_media_type = "application/cloudevents-batch+json";

/// A ledger entry in the JSON format of CloudEvents 1.0.
struct CloudEvent {
  json::OneOf<"1.0"> specversion = "1.0";
  Uuid id;
  std::string source;
  std::string type;
  json::Time time;
  std::string sequence;  ///< the extension wants text that sorts
  std::string datacontenttype = "application/json";
  std::optional<std::string> subject;
  ledger::ShownEntry data;

  static json::About about() {
    return {.name = "CloudEvent", .notes = {{"sequence", "The entry's `seq`, as 20 digits"}}};
  }
};

/// It is the same whenever it is made.
CloudEvent cloud_event(TenantId tenant, const ledger::Entry& entry);

}  // namespace carbon::events
