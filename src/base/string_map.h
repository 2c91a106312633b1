#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace carbon {

struct StringHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// A hash map that is searched by a string_view without a copy.
template <class Value>
using StringMap = std::unordered_map<std::string, Value, StringHash, std::equal_to<>>;

}  // namespace carbon
