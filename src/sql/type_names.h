#pragma once

#include <string>

#include "iceberg/type.h"

namespace carbon::sql {

/// As the embedded engine spells it, which for most types is the standard's way.
std::string type_name(const iceberg::Type& type);

}  // namespace carbon::sql
