#pragma once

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

/// As in `2030-01-31T23:59:59.123Z`.
std::string iso_time(std::int64_t time_ms);

}  // namespace carbon
