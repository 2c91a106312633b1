#pragma once

#include "engine/duckdb/fields.h"
#include "engine/duckdb/scan/source.h"

namespace duckdb {
class LogicalGet;
class LogicalProjection;
class LogicalUpdate;
}  // namespace duckdb

namespace carbon::engine::duck {

/// What one whom policies restrict may write. Their scan gives only the rows that they see, so they can change no
/// other.

/// Raises if the update sets a masked column. It gives each of those the value that is stored, and not its mask.
void keep_masked_values(const Source& target, duckdb::LogicalGet& get, duckdb::LogicalProjection& projection,
                        duckdb::LogicalUpdate& update);

/// A test that each written row must pass.
struct RowCheck {
  ExpressionPtr test;
  Error refusal;
};

/// `column` gives each of the target's columns in a written row.
std::vector<RowCheck> checks_of_rows(duckdb::ClientContext& context, const Source& target, bool inserts,
                                     const std::function<ExpressionPtr(duckdb::idx_t)>& column);

}  // namespace carbon::engine::duck
