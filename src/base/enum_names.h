#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

namespace carbon {

/// The names of an enum's values, in their order. They are stored and sent, so they never change. A function
/// `names_of(Enum)` beside the enum gives them to the database and to JSON.
template <class Enum, std::size_t Count>
struct EnumNames {
  std::array<std::string_view, Count> names;

  constexpr std::string_view operator[](Enum value) const { return names.at(std::to_underlying(value)); }

  constexpr std::optional<Enum> parse(std::string_view name) const {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) return std::nullopt;
    return static_cast<Enum>(found - names.begin());
  }
};

}  // namespace carbon
