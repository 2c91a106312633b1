#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>

#include "base/result.h"
#include "http/socket.h"

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming): Asio's
}

struct ssl_st;  // NOLINT(readability-identifier-naming): OpenSSL's

namespace carbon::http {

using Buffers = std::array<boost::asio::const_buffer, 4>;

/// TLS over one socket, which must outlive it. Its handlers are type-erased, so that plain connections pay nothing for
/// it, in compile time or at run time.
class TlsStream {
 public:
  using Done = std::move_only_function<void(boost::system::error_code, std::size_t)>;

  virtual ~TlsStream() = default;
  /// The first also makes the handshake.
  virtual void read_some(boost::asio::mutable_buffer buffer, Done done) = 0;
  virtual void write_all(const Buffers& buffers, Done done) = 0;
  virtual void close(Done done) = 0;
};

/// A server's certificate and key. Safe to share between threads.
class TlsIdentity {
 public:
  TlsIdentity(std::string certificate_file, std::string key_file)
      : certificate_file_(std::move(certificate_file)), key_file_(std::move(key_file)) {}

  /// Reads the files, unless they are as they were. One thread at a time.
  Result<void> load();
  /// After load() has succeeded.
  std::unique_ptr<TlsStream> accept(Socket& socket);
  /// The same for a connection without Asio. The caller frees it.
  ssl_st* new_session();

 private:
  const std::string certificate_file_;
  const std::string key_file_;
  std::string loaded_digest_;
  std::mutex mutex_;
  std::shared_ptr<boost::asio::ssl::context> context_;
};

}  // namespace carbon::http
