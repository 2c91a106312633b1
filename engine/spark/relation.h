#pragma once

#include <connect.pb.h>

#include "sql/protocol.h"

namespace carbon::engine::spark {

/// The query with its parameters and its limit. Spark binds only literals, so each value is read as its type here, and
/// one that is not of it fails with bad_request.
Result<::spark::connect::Relation> relation_of(const sql::Query& query);

}  // namespace carbon::engine::spark
