#include "http/origin.h"

#include <algorithm>

#include "base/ids.h"
#include "base/text.h"

namespace carbon::http {
namespace {

bool is_plain(std::string_view text) {
  const auto fits = [](char c) { return is_ascii_alnum(c) || std::string_view("-_.:[]").contains(c); };
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, fits);
}

/// Only the last entries count, since the client can write any before them.
std::string_view forwarded_address(const Request& request, std::size_t proxies) {
  std::vector<std::string_view> hops;
  for (const auto& [name, value] : request.headers) {
    if (equal_ignoring_case(name, "X-Forwarded-For")) hops.append_range(split(value, ','));
  }
  return hops.size() < proxies ? "" : trim(hops[hops.size() - proxies]);
}

}  // namespace

void mark_arrival(Request& request, std::string_view address, std::size_t trusted_proxies) {
  request.arrived = this_instant();
  request.trace.action = {};
  request.trace.tenant.clear();
  request.trace.principal.clear();
  const std::string_view forwarded = trusted_proxies > 0 ? forwarded_address(request, trusted_proxies) : "";
  request.peer = is_plain(forwarded) ? forwarded : address;

  // Counting on from a random start is as unique as a random id each time, and far cheaper.
  thread_local Uuid last = Uuid::random();
  ++last.low;
  const std::string_view given = request.header("X-Request-Id").value_or("");
  request.id = is_plain(given) ? std::string(given) : last.hex();
}

}  // namespace carbon::http
