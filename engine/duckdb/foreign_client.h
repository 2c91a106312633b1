#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "base/ids.h"
#include "base/pipe.h"
#include "connections/wire.h"
#include "engine/duckdb/parse.h"
#include "iceberg/schema.h"
#include "outbound/http_client.h"
#include "sql/protocol.h"

namespace carbon::engine::duck {

struct ForeignColumn {
  std::string name;
  std::string type_text;
  connections::Type type;
  std::uint8_t precision;
  std::uint8_t scale;
};

struct ForeignTable {
  std::optional<ObjectId> id;  ///< a system table has none
  std::vector<ForeignColumn> columns;
  iceberg::Schema schema;  ///< the same columns, with the ids by which policies and lineage know them
  json::Value screening;   ///< null unless policies restrict the caller
};

/// One scan's rows, as they come from Carbon.
class ForeignRows {
 public:
  using Cell = std::optional<std::string_view>;

  explicit ForeignRows(outbound::Request request);
  ~ForeignRows();

  /// Fills each cell, which lasts until the next call. False at the end.
  Result<bool> next(std::span<Cell> cells);

 private:
  /// Waits until that many bytes follow `at_`.
  Result<void> need(std::size_t count);
  Result<void> read_fields(std::span<Cell> cells);

  Pipe pipe_;
  std::atomic<bool> is_abandoned_ = false;
  Result<void> transfer_;  ///< set before the pipe is closed
  std::string bytes_;
  std::size_t at_ = 0;
  bool has_ended_ = false;
  std::jthread thread_;
};

/// Foreign tables, which only Carbon reaches: no password and no other host comes into this process. Safe to share
/// between threads.
class ForeignClient {
 public:
  explicit ForeignClient(const sql::SessionSetup& setup) : setup_(setup) {}

  /// Forgets all that the last statement learnt.
  void begin_statement();

  Result<std::shared_ptr<const ForeignTable>> load(const Name& coordinate);
  /// For a statement that has loaded just one.
  std::shared_ptr<const ForeignTable> only_table();
  Result<std::vector<std::string>> names_in(const Name& coordinate) const;
  std::unique_ptr<ForeignRows> scan(const Name& coordinate, std::span<const ForeignColumn> wanted,
                                    const json::Value& filter) const;

 private:
  outbound::Request request(std::string_view route, const Name& coordinate, json::Object body = {}) const;

  const sql::SessionSetup& setup_;
  std::mutex mutex_;
  std::map<Name, std::shared_ptr<const ForeignTable>> tables_;
};

}  // namespace carbon::engine::duck
