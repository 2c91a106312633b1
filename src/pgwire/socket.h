#pragma once

#include <memory>

#include "base/clock.h"
#include "base/files.h"

struct ssl_st;  // NOLINT(readability-identifier-naming): OpenSSL's

namespace carbon::http {
class TlsIdentity;
}

namespace carbon::pgwire {

/// A client's connection, for one thread. Each call blocks, and fails with unavailable once the client has gone, the
/// deadline has passed, or `stop` can be read.
class Socket {
 public:
  Socket(Descriptor connection, const Descriptor& stop) : connection_(std::move(connection)), stop_(stop) {}

  Instant deadline = Instant::max();

  /// They last until the next read. Memory is taken only as they come.
  Result<std::string_view> read(std::size_t count);
  Result<void> write(std::string_view bytes);
  /// Says yes to a client who has asked, and makes the handshake.
  Result<void> start_tls(http::TlsIdentity& identity);
  bool has_tls() const { return tls_ != nullptr; }
  /// It does not block.
  bool has_hung_up() const;

 private:
  /// `attempt` gives what `recv` or `SSL_read` would.
  Result<std::size_t> repeat(short events, const std::function<std::ptrdiff_t()>& attempt);

  Descriptor connection_;
  const Descriptor& stop_;
  std::shared_ptr<ssl_st> tls_;
  std::string received_;
  std::size_t taken_ = 0;
};

}  // namespace carbon::pgwire
