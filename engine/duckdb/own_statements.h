#pragma once

#include "engine/duckdb/work.h"

namespace carbon::engine::duck {

/// The statements that Carbon reads itself on the embedded engine, since DuckDB lacks them or would answer from what it
/// has once seen.
bool is_own_statement(const Rewriting& statement);
Result<void> run_own_statement(const Work& work, const Rewriting& statement);

/// One of those, of which the first words have been read. Failures have their place.
class OwnStatement : public sql::Reader {
 public:
  OwnStatement(const Work& in, const Rewriting& of) : Reader(of.reader(in.query.parameters)), work(in), rewriting(of) {}

  const Work& work;
  const Rewriting& rewriting;
  Names names{work.transaction};

  /// Each reads a name. These two find what the catalog calls it, and refuse a foreign one.
  Result<catalog::Match> match_table();
  Result<catalog::Match> match_space();
  /// A table or a view, resolved.
  Result<Names::Found> object();
  Result<Names::Found> object(const catalog::TypedName& typed, std::size_t position);
  Failure at(std::size_t position, const Failure& failure) const;
};

}  // namespace carbon::engine::duck
