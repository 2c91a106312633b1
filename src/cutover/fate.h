#pragma once

#include "tables/adoption.h"

namespace carbon::cutover {

enum class Fate : std::uint8_t {
  landed,
  lapsed,  ///< it is not to be seen, and the upstream would refuse it now
  open,    ///< it is not to be seen, which proves nothing
};

/// What a table's or a view's metadata shows of a commit that was sent, with its stamps, as `request`.
Fate fate_of(const json::Object& request, const catalog::AnyMetadata& now);

}  // namespace carbon::cutover
