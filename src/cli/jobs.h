#pragma once

#include "cli/client.h"

namespace carbon::cli {

/// What Ctrl-C does to a job that is being waited for.
enum class OnInterrupt : bool { leave_running, cancel };

/// Shows how far the job at that path is, and gives it once it has ended, however it has.
Result<json::Value> await_job(const Client& client, const std::string& path,
                              OnInterrupt on_interrupt = OnInterrupt::leave_running);

}  // namespace carbon::cli
