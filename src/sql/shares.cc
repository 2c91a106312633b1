#include "sql/shares.h"

#include <algorithm>

namespace carbon::sql {
namespace {

/// For one who holds `part` of the `used`.
std::int64_t share_of(std::int64_t limit, std::int64_t used, std::int64_t part) {
  const std::int64_t left_by_others = limit - (used - part);
  return std::min(left_by_others, std::max<std::int64_t>(1, left_by_others * 2 / 3));
}

std::int64_t held_by(const Holdings& holdings, const auto& is_theirs) {
  std::int64_t held = 0;
  for (const auto& [sender, count] : holdings) held += is_theirs(sender) ? count : 0;
  return held;
}

}  // namespace

std::int64_t total_of(const Holdings& holdings) {
  return held_by(holdings, [](const Sender&) { return true; });
}

bool is_within_share(const Holdings& holdings, const Sender& sender, std::int64_t limit) {
  const auto counted_against = [&](const std::string& name) {
    return held_by(holdings, [&](const Sender& each) { return each.principal == name || each.acting_for == name; });
  };
  const std::int64_t used = total_of(holdings);
  const std::int64_t own = counted_against(sender.principal);
  const std::int64_t share = share_of(limit, used, own);
  if (own >= share) return false;
  if (!sender.acting_for) return true;
  const std::int64_t persons = counted_against(*sender.acting_for);
  const std::int64_t together = held_by(holdings, [&](const Sender& each) { return each == sender; });
  return persons < share_of(limit, used, persons) && together < share_of(share, own, together);
}

}  // namespace carbon::sql
