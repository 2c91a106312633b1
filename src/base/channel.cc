#include "base/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/text.h"

namespace carbon {
namespace {

/// Of the header and the payload, which follow.
using Sizes = std::array<std::uint64_t, 2>;

constexpr std::chrono::seconds stall_timeout{30};

Failure closed() { return unavailable("The other process has gone"); }

}  // namespace

Result<void> Channel::send(const json::Object& header, std::string_view payload) const {
  const std::string text = json::serialize(header);
  const Sizes sizes{text.size(), payload.size()};
  const std::string start = concat(std::string_view(reinterpret_cast<const char*>(sizes.data()), sizeof(sizes)), text);
  for (std::string_view left : {std::string_view(start), payload}) {
    while (!left.empty()) {
      const ssize_t count = ::send(socket_.get(), left.data(), left.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) return closed();
      if (count > 0) left.remove_prefix(static_cast<std::size_t>(count));
    }
  }
  return {};
}

Result<void> Channel::read(void* buffer, std::size_t bytes, bool begun) const {
  for (std::span left(static_cast<char*>(buffer), bytes); !left.empty();) {
    if (begun && !await_input(stall_timeout)) return closed();
    begun = true;
    const ssize_t count = ::recv(socket_.get(), left.data(), left.size(), 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return closed();
    if (count > 0) left = left.subspan(static_cast<std::size_t>(count));
  }
  return {};
}

Result<Channel::Message> Channel::receive(std::size_t max_bytes) const {
  Sizes sizes{};
  CARBON_TRY(read(sizes.data(), sizeof(sizes), false));
  const auto [header_bytes, payload_bytes] = sizes;
  if (header_bytes > max_bytes || payload_bytes > max_bytes) {
    return too_large("A message has more than {} bytes", max_bytes);
  }
  std::string text(header_bytes, '\0');
  std::string payload(payload_bytes, '\0');
  CARBON_TRY(read(text.data(), text.size()));
  CARBON_TRY(read(payload.data(), payload.size()));
  CARBON_ASSIGN(json::Value header, json::parse_stored(text));
  return Message{std::move(header), std::move(payload)};
}

bool Channel::await_input(std::chrono::milliseconds timeout) const {
  pollfd wanted{.fd = socket_.get(), .events = POLLIN};
  return ::poll(&wanted, 1, static_cast<int>(timeout.count())) > 0;
}

void Channel::await_hang_up() const {
  pollfd wanted{.fd = socket_.get(), .events = POLLRDHUP};
  while (::poll(&wanted, 1, -1) < 0 && errno == EINTR) {
  }
}

void Channel::hang_up() const { ::shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace carbon
