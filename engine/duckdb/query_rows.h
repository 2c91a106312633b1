#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/main/client_properties.hpp>
#include <duckdb/main/query_result_stream.hpp>

#include "base/result.h"

namespace carbon::engine::duck {

struct Shape {
  duckdb::vector<duckdb::LogicalType> types;
  duckdb::vector<std::string> names;
  duckdb::ClientProperties properties;
  bool has_oids = false;  ///< whether UINTEGER stands for PostgreSQL's `oid`
};

struct Description {
  Shape columns;
  Shape parameters;  ///< by their numbers; only those whose place asks for a type
};

/// A query's result. The query ends with it.
class Rows : public Shape {
 public:
  Rows(duckdb::unique_ptr<duckdb::QueryResult> result, bool streams);

  /// Null at the end.
  Result<duckdb::unique_ptr<duckdb::DataChunk>> next();

 private:
  duckdb::unique_ptr<duckdb::QueryResult> whole_;
  std::optional<duckdb::QueryResultStream<>> stream_;
};

}  // namespace carbon::engine::duck
