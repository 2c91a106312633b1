#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace carbon::sql {

/// Whom a statement counts against, by client id.
struct Sender {
  std::string principal;
  std::optional<std::string> acting_for;

  auto operator<=>(const Sender&) const = default;
};

/// How many of a tenant's slots, or of its places in the queue, each sender holds.
using Holdings = std::map<Sender, std::int64_t>;

std::int64_t total_of(const Holdings& holdings);

/// Whether the sender may take one more of `limit`. A principal may hold two thirds of what the others leave, and one
/// in any case while one is free. A statement for a person counts against both the service and the person, and the
/// service's share is divided among its people by the same rule.
bool is_within_share(const Holdings& holdings, const Sender& sender, std::int64_t limit);

}  // namespace carbon::sql
