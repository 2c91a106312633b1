#pragma once

#include "warehouse/parsing.h"

namespace carbon::warehouse {

/// Each reads the rest of its statement. All that one statement grants or revokes is one change.
Result<sql::Query> grant(Parsing& statement);
Result<sql::Query> revoke(Parsing& statement);
Result<sql::Query> show_grants(Parsing& statement);

}  // namespace carbon::warehouse
