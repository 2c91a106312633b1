#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/json.h"

namespace carbon {

/// One end of a stream socket between two of Carbon's processes. One thread may send while another receives.
class Channel {
 public:
  struct Message {
    json::Value header;
    std::string payload;
  };

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// Blocks, and fails with unavailable once the other end has gone.
  Result<void> send(const json::Object& header, std::string_view payload = "") const;
  /// As send(), and fails with too_large beyond `max_bytes`, after which the channel is of no use. A message that has
  /// begun to arrive and then stalls for long counts as the end.
  Result<Message> receive(std::size_t max_bytes) const;

  /// Whether a message, or the end, has begun to arrive within that time.
  bool await_input(std::chrono::milliseconds timeout) const;
  /// Blocks until the other end has gone, or has hung up.
  void await_hang_up() const;
  /// Ends both directions, and wakes whoever is blocked at either end.
  void hang_up() const;

 private:
  Result<void> read(void* buffer, std::size_t bytes, bool begun = true) const;

  Descriptor socket_;
};

}  // namespace carbon
