#pragma once

#include "syncs/run.h"

namespace carbon::syncs {

/// Registers the table, and the job that each sync has for as long as it exists.
void add_syncs(Runtime& runtime);

}  // namespace carbon::syncs
