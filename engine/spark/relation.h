#pragma once

#include <connect.pb.h>

#include "sql/protocol.h"

namespace carbon::engine::spark {

/// The query with its parameters and its limit.
Result<::spark::connect::Relation> relation_of(const sql::Query& query);

}  // namespace carbon::engine::spark
