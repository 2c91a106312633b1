#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <stdexcept>

#include "base/files.h"

namespace carbon::testing {

/// A TCP port at an address of loopback.
class Listener {
 public:
  explicit Listener(const char* host) {
    sockaddr_in address{.sin_family = AF_INET};
    socklen_t size = sizeof address;
    ::inet_pton(AF_INET, host, &address.sin_addr);
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(socket_.get(), generic, size) != 0 || ::listen(socket_.get(), 8) != 0)
      throw std::runtime_error("Cannot listen");
    ::getsockname(socket_.get(), generic, &size);
    port_ = ntohs(address.sin_port);
  }

  int port() const { return port_; }

  /// Whether someone has connected by then. It hangs up on them.
  bool is_called_within(int time_ms) const {
    pollfd wanted{.fd = socket_.get(), .events = POLLIN};
    return ::poll(&wanted, 1, time_ms) == 1 && Descriptor(::accept(socket_.get(), nullptr, nullptr));
  }

 private:
  Descriptor socket_{::socket(AF_INET, SOCK_STREAM, 0)};
  int port_ = 0;
};

}  // namespace carbon::testing
