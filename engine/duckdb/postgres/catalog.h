#pragma once

#include <set>

#include "engine/duckdb/foreign_client.h"
#include "engine/duckdb/parameters.h"
#include "engine/duckdb/postgres/facts.h"
#include "engine/results/writer.h"

namespace carbon::engine::duck::postgres {

/// Answers queries of `pg_catalog`, in a database of its own that has none of the tenant's tables. So PostgreSQL's
/// types, functions and operators change nothing in Carbon's SQL.
class Catalog {
 public:
  Catalog(const sql::SessionSetup& setup, ForeignClient& foreign) : setup_(setup), foreign_(foreign) {}

  Result<void> run(const sql::Query& query, ResultWriter& results);

 private:
  Result<void> start();
  void take_session(const sql::Query& query);
  /// With all that it needs, unless it is there or is nothing that can be made.
  Result<void> make(const std::string& name);
  /// Each column is a name and a type, and each cell a text or null.
  Result<void> make_table(const std::string& name, const std::vector<std::pair<std::string, std::string>>& columns,
                          const json::Array& rows);
  Result<void> copy_system_table(const std::string& name);
  Result<void> learn_facts(const std::string& kind);
  Result<void> answer(const std::string& text, const sql::Query& query, const Numbered& parameters,
                      ResultWriter& results);

  const sql::SessionSetup& setup_;
  ForeignClient& foreign_;
  Facts facts_;
  std::unique_ptr<Connection> connection_;
  std::string version_;
  std::map<std::string, std::string> settings_;
  std::set<std::string> made_;
};

}  // namespace carbon::engine::duck::postgres
