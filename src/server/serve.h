#pragma once

#include "server/settings.h"

namespace carbon::server {

/// Serves until the process is told to stop.
Result<void> serve(const Settings& settings);

}  // namespace carbon::server
