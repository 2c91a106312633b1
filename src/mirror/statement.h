#pragma once

#include "mirror/fence.h"
#include "state/model.h"

namespace carbon::mirror {

struct RefreshStatement {
  catalog::Path coordinate;
  bool with_details = true;
};

/// Nothing unless it starts with REFRESH FOREIGN. Names are exact, and take either engine's quotes.
Result<std::optional<RefreshStatement>> parse_refresh(std::string_view text);

}  // namespace carbon::mirror
