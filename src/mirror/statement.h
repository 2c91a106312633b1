#pragma once

#include "mirror/fence.h"
#include "sql/reader.h"
#include "state/model.h"

namespace carbon::mirror {

struct RefreshStatement {
  catalog::Path coordinate;
  bool with_details = true;
};

/// What follows REFRESH FOREIGN. Names are exact, and take either engine's quotes.
Result<RefreshStatement> parse_refresh(sql::Reader& reader);

}  // namespace carbon::mirror
