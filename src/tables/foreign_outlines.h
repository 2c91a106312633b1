#pragma once

#include <functional>
#include <span>

#include "state/outline.h"

namespace carbon::catalog {

/// The columns of foreign tables as they were last seen, in the order of `tables`; none for one that never was. The
/// mirror, which comes after this folder, provides it.
using ForeignOutlines = std::function<Result<std::vector<Outline>>(TenantId, std::span<const ObjectId> tables)>;

}  // namespace carbon::catalog
