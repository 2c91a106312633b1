#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/limits.h"
#include "base/result.h"
#include "http/router.h"

namespace carbon::http {

struct ServerOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;  ///< 0 picks a free one
  Limits limits;
  /// How long a client may take to send a request's headers, or to send 64 KiB of a body, or to take an answer.
  std::int64_t client_timeout_s = 60;
  std::size_t max_connections = 10'000;
  /// How many proxies stand in front, each adding the address that it saw to `X-Forwarded-For`.
  std::size_t trusted_proxies = 0;
  /// PEM files. With them the server speaks TLS only.
  std::string tls_certificate;
  std::string tls_key;
};

/// Is told what the server does, on its I/O threads. No call may block.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void connections_changed(int by) = 0;
  virtual void connection_refused() = 0;
  /// Just before the answer is sent.
  virtual void answered(const Request& request, const Response& response) = 0;
};

/// An HTTP/1.1 server with one I/O thread for each core.
class Server {
 public:
  /// Binds and starts serving. `router` and `observer` must outlive the server.
  static Result<std::unique_ptr<Server>> start(const ServerOptions& options, const Router& router, Observer& observer);
  /// Stops accepting, waits some seconds for the requests in flight, and closes all connections.
  virtual ~Server() = default;

  virtual std::uint16_t port() const = 0;
  /// Reads the certificate and its key again if they have changed. On failure it keeps the ones it has.
  virtual Result<void> renew_certificate() = 0;
};

}  // namespace carbon::http
