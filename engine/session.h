#pragma once

#include <memory>

#include "engine/results/writer.h"
#include "sql/protocol.h"

namespace carbon::engine {

/// What engines call the tenant's catalog. Users never write it, and it is taken out of errors.
inline constexpr std::string_view catalog_name = "_carbon";

/// One caller's place in an engine. It runs one statement at a time.
class Session {
 public:
  virtual ~Session() = default;

  /// Fails with unavailable, saying what is missing, unless the engine could run a statement now.
  virtual Result<void> probe() = 0;
  /// A failure for which sql::is_harmless() holds promises that no change was asked of the catalog, or that the catalog
  /// has refused it.
  virtual Result<void> run(const sql::Query& query, ResultWriter& results) = 0;
  /// Stops whatever would outlive this process, which exits next. Called from another thread, at any time.
  virtual void abandon() {}
};

/// Confines the process, so it must be called before any thread starts.
Result<std::unique_ptr<Session>> make_duckdb_session(const sql::SessionSetup& setup);
Result<std::unique_ptr<Session>> make_spark_session(const sql::SessionSetup& setup);

/// Of a refusal by Carbon's routes.
ErrorKind kind_of_status(int status);

/// An engine's message with the names as the user wrote them.
std::string without_catalog_name(std::string message);

}  // namespace carbon::engine
