#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "base/json.h"

namespace duckdb {
class ClientContext;
class Connection;
class DatabaseInstance;
class SQLStatement;
}  // namespace duckdb

namespace carbon::engine::duck {

class Rows;
struct Description;

/// A database in memory and its one connection. A failure has DuckDB's message.
class Connection {
 public:
  static Result<std::unique_ptr<Connection>> open(const Properties& settings);
  Connection();
  ~Connection();

  /// `values` are bound as text, or as null. A streamed query runs as its rows are read, and any other before this
  /// returns.
  enum class Streamed : bool { no, yes };
  Result<std::unique_ptr<Rows>> query(const std::string& sql, std::span<const std::optional<std::string>> values,
                                      Streamed streamed);
  Result<void> run(const std::string& sql);
  /// Binds it, and does not run it. It has `parameters` of them.
  Result<std::unique_ptr<Description>> describe(const std::string& sql, std::size_t parameters) const;

  /// Reads each statement's text. It may throw.
  std::function<std::unique_ptr<duckdb::SQLStatement>(const std::string&)> parser;

  duckdb::ClientContext& context() const;
  duckdb::DatabaseInstance& database() const;

 private:
  std::unique_ptr<duckdb::Connection> connection_;  ///< keeps its database alive
  std::vector<std::string> pivot_types_;            ///< that the last query has made
};

}  // namespace carbon::engine::duck
