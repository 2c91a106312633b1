#pragma once

#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include <atomic>

#include "base/worker_pool.h"
#include "http/body_budget.h"
#include "http/server.h"

namespace carbon::http {

/// A concrete executor saves an indirect call and an allocation on every operation.
using Executor = boost::asio::io_context::executor_type;
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, Executor>;

/// What all connections of a server share.
struct Shared {
  ServerOptions options;
  const Router& router;
  WorkerPool catalog_pool{{.threads = 32, .threads_per_lane = 24, .waiting_per_lane = 1024}};
  WorkerPool store_pool{{.threads = 16, .threads_per_lane = 12, .waiting_per_lane = 4096}};
  BodyBudget body_budget{2 * options.limits.max_body_bytes};
  std::atomic<int> requests_in_flight = 0;
  std::atomic<bool> stopping = false;
};

/// Serves requests on the socket's own thread until either side closes it.
void serve_connection(Socket socket, Shared& shared);

}  // namespace carbon::http
