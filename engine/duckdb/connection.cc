#include "engine/duckdb/connection.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>

namespace carbon::engine::duck {

Connection::Connection() = default;
Connection::~Connection() = default;

Result<std::unique_ptr<Connection>> Connection::open(const Properties& settings) {
  try {
    duckdb::DBConfig config;
    for (const auto& [key, value] : settings) config.SetOptionByName(key, duckdb::Value(value));
    duckdb::DuckDB database(nullptr, &config);
    auto opened = std::make_unique<Connection>();
    opened->connection_ = std::make_unique<duckdb::Connection>(database);
    return opened;
  } catch (const duckdb::Exception& exception) {
    return unprocessable("{}", exception.what());
  }
}

Result<void> Connection::run(const std::string& sql, std::span<const std::optional<std::string>> values,
                             const Read& read) {
  try {
    const auto statement = connection_->Prepare(sql);
    if (statement->HasError()) return unprocessable("{}", statement->GetError());
    duckdb::vector<duckdb::Value> bound;
    for (const std::optional<std::string>& value : values)
      bound.push_back(value ? duckdb::Value(*value) : duckdb::Value(duckdb::LogicalType::VARCHAR));
    const auto result = statement->Execute(bound, read != nullptr);
    if (read && !result->HasError()) CARBON_TRY(read(*result));
    // A stream that fails on its way just ends.
    if (result->HasError()) return unprocessable("{}", result->GetError());
    return {};
  } catch (const duckdb::Exception& exception) {
    return unprocessable("{}", exception.what());
  }
}

}  // namespace carbon::engine::duck
