#pragma once

#include "access/derivation.h"
#include "engine/duckdb/fields.h"

namespace duckdb {
class LogicalOperator;
}

namespace carbon::engine::duck {

struct Trace {
  std::vector<access::ColumnsRead> reads;        ///< those that its result, its write or its choice of rows rests on
  std::optional<access::Derivation> derivation;  ///< if it writes values
  std::vector<access::Origin> pivoted;           ///< if it finds the names of a PIVOT's columns
  std::set<std::pair<ObjectId, std::int32_t>> exposed;  ///< tables and field ids; see OriginMap
};

/// Follows each value of a bound plan back to the columns that it is made from. What an operator of an unknown kind
/// gives is taken to be made from all that it is given.
Trace trace(duckdb::LogicalOperator& plan);

}  // namespace carbon::engine::duck
