#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/json.h"
#include "base/message.h"

namespace carbon::upkeep {

enum class Outcome : std::uint8_t { done, would_do, nothing_to_do, skipped, deferred, failed };
inline constexpr EnumNames<Outcome, 6> outcome_names{
    {"done", "would_do", "nothing_to_do", "skipped", "deferred", "failed"}};
constexpr const auto& names_of(Outcome) { return outcome_names; }

/// Files and their size.
struct Amount {
  /// What JSON carries exactly. Sizes are a client's word, so their sum must be held somewhere.
  static constexpr std::int64_t max_bytes = 1LL << 53;

  std::int64_t files = 0;
  std::int64_t bytes = 0;

  void add(std::int64_t size) {
    ++files;
    bytes = std::min(bytes + std::clamp<std::int64_t>(size, 0, max_bytes), max_bytes);
  }

  static json::About about() { return {.name = "Amount"}; }
};

/// What one step did, or would do.
struct Step {
  Outcome outcome = Outcome::nothing_to_do;
  std::string message;
  std::int64_t snapshots = 0;  ///< that it expired
  Amount removed;              ///< deleted, or replaced by a rewrite
  std::int64_t files_added = 0;
  std::vector<std::string> orphans;  ///< the first of them
};

}  // namespace carbon::upkeep
