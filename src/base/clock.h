#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace carbon {

/// The wall clock. Everything that stores or compares a time asks a Clock, so that a test can move it.
class Clock {
 public:
  virtual ~Clock() = default;
  /// Milliseconds since 1970. Safe to call from any thread.
  virtual std::int64_t now_ms() const = 0;
};

const Clock& system_clock();

/// For order and duration within the process. It never goes back.
using Instant = std::chrono::steady_clock::time_point;
inline Instant this_instant() { return std::chrono::steady_clock::now(); }

/// As in `2030-01-31T23:59:59.123Z`.
std::string iso_time(std::int64_t time_ms);

}  // namespace carbon
