#pragma once

#include "auth/catalog.h"
#include "events/options.h"

namespace carbon::events {

/// Registers the job that delivers the ledger to webhooks. An event is sent only after all before it were acknowledged,
/// so a crash or a second replica can repeat events, but never skip one or change the order of their first arrival.
void add_dispatcher(catalog::Catalog& catalog, const Options& options);

}  // namespace carbon::events
