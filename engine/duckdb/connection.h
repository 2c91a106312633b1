#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "base/json.h"

namespace duckdb {
class Connection;
class QueryResult;
}  // namespace duckdb

namespace carbon::engine::duck {

/// A database in memory and its one connection. A failure has DuckDB's message.
class Connection {
 public:
  using Read = std::function<Result<void>(duckdb::QueryResult&)>;

  static Result<std::unique_ptr<Connection>> open(const Properties& settings);
  Connection();
  ~Connection();

  /// `values` are bound as text, or as null. `read` gets the result as a stream, and may let DuckDB's exceptions pass.
  Result<void> run(const std::string& sql, std::span<const std::optional<std::string>> values = {},
                   const Read& read = nullptr);

  duckdb::Connection& native() const { return *connection_; }

 private:
  std::unique_ptr<duckdb::Connection> connection_;  ///< keeps its database alive
};

}  // namespace carbon::engine::duck
