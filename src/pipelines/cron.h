#pragma once

#include <bitset>
#include <chrono>

#include "base/result.h"

namespace carbon::pipelines {

/// The times of a crontab's five fields, in a time zone.
class Cron {
 public:
  /// Fails with bad_request, also for a day that never comes.
  static Result<Cron> parse(std::string_view text, std::string_view time_zone);

  /// The first after that. A time that the clocks skip comes when they jump. One that they repeat comes once, unless
  /// every hour is wanted.
  std::optional<std::int64_t> next_after(std::int64_t time_ms) const;

 private:
  using Values = std::bitset<60>;

  bool wants(std::chrono::local_days day) const;

  Values minutes_, hours_, days_, months_, weekdays_;
  bool takes_either_day_ = false;  ///< as cron does, when both fields of days are given
  const std::chrono::time_zone* zone_ = nullptr;
};

}  // namespace carbon::pipelines
