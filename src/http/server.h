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
  /// How long a client may take to send a request's headers, or to send or take one piece of a body.
  std::int64_t client_timeout_s = 60;
};

/// An HTTP/1.1 server with one I/O thread for each core.
class Server {
 public:
  /// Binds and starts serving. `router` must outlive the server.
  static Result<std::unique_ptr<Server>> start(const ServerOptions& options, const Router& router);
  /// Stops accepting, waits some seconds for the requests in flight, and closes all connections.
  virtual ~Server() = default;

  virtual std::uint16_t port() const = 0;
};

}  // namespace carbon::http
