#pragma once

#include "base/channel.h"

namespace carbon::engine {

/// From now on, a crash sends its stack over `channel` before it ends the process. That names functions and no data.
void report_crashes(const Channel& channel);

}  // namespace carbon::engine
