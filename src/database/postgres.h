#pragma once

#include <chrono>
#include <string>

#include "database/database.h"

namespace carbon::database {

struct PostgresOptions {
  std::string url;  ///< as libpq takes it
  std::size_t connections = 16;
  /// How long a statement, a lock or a connection is waited for.
  std::int64_t timeout_s = 10;

  std::chrono::seconds timeout() const { return std::chrono::seconds(timeout_s); }
};

/// Whether libpq can read the URL. Its own reason is not given, since that may quote the password.
bool is_postgres_url(const std::string& url);

/// Fails if the primary cannot be reached now. Later it reconnects by itself.
Result<std::unique_ptr<Database>> open_postgres(PostgresOptions options);

}  // namespace carbon::database
