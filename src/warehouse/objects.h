#pragma once

#include "warehouse/parsing.h"

namespace carbon::warehouse {

/// Statements about one object of the catalog. Each reads the rest of its text.
Result<sql::Query> comment_on(Parsing& statement);
Result<sql::Query> describe_detail(Parsing& statement);
Result<sql::Query> undrop(Parsing& statement);
Result<sql::Query> show_dropped(Parsing& statement);
/// The embedded engine has its own.
Result<sql::Query> optimize_on_spark(Parsing& statement);

}  // namespace carbon::warehouse
