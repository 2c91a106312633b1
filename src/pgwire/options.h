#pragma once

#include <cstdint>
#include <string>

#include "base/limits.h"

namespace carbon::pgwire {

/// But for the address, these are settings under these names.
struct Options {
  std::string host;  ///< empty if the protocol is off
  std::uint16_t port = 0;
  std::string pg_public_address;
  bool pg_plaintext = false;  ///< whether a client on another machine may do without TLS
  std::size_t max_pg_connections = 1000;
  std::size_t max_tenant_pg_connections = 200;
  std::size_t max_pg_message_bytes = 4 * mib;
  std::int64_t pg_idle_transaction_seconds = 60;
};

}  // namespace carbon::pgwire
