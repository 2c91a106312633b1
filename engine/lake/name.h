#pragma once

#include <string>
#include <vector>

namespace carbon::engine {

/// The levels of a namespace, and then perhaps a table's own name.
using Name = std::vector<std::string>;

}  // namespace carbon::engine
