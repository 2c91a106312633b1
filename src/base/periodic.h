#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <thread>

#include "base/result.h"

namespace carbon {

/// Runs a job on a thread of its own, again and again, until destroyed. A failure is logged under `name`, once for
/// as long as it stays the same.
class Periodic {
 public:
  Periodic(std::string name, std::chrono::milliseconds pause, std::function<Result<void>()> job);

 private:
  std::jthread thread_;
};

}  // namespace carbon
