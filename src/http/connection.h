#pragma once

#include <atomic>

#include "base/worker_pool.h"
#include "http/body_budget.h"
#include "http/server.h"
#include "http/tls.h"

namespace carbon::http {

/// What all connections of a server share.
struct Shared {
  ServerOptions options;
  const Router& router;
  Observer& observer;
  std::unique_ptr<TlsIdentity> tls;  ///< null for plain HTTP
  /// Its threads give way to the I/O threads, so that a flood of commits does not hold up other tenants' loads.
  WorkerPool catalog_pool{{.threads = 32, .threads_per_lane = 24, .waiting_per_lane = 1024, .gives_way = true}};
  WorkerPool store_pool{{.threads = 16, .threads_per_lane = 12, .waiting_per_lane = 4096}};
  WorkerPool foreign_pool{{.threads = 64, .threads_per_lane = 24, .waiting_per_lane = 1024}};
  BodyBudget body_budget{2 * options.limits.max_body_bytes};
  std::atomic<std::size_t> connections = 0;
  std::atomic<int> requests_in_flight = 0;
  std::atomic<int> requests_parked = 0;
  std::atomic<bool> stopping = false;
};

/// Serves requests on the socket's own thread until either side closes it.
void serve_connection(Socket socket, Shared& shared);

}  // namespace carbon::http
