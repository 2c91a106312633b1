#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace carbon::iceberg {

/// The item with this id, or null. The search starts at the end, where the current one usually is.
template <class T>
const T* find_by_id(const std::vector<T>& items, decltype(T::id) id) {
  const auto found = std::ranges::find(items.rbegin(), items.rend(), id, &T::id);
  return found != items.rend() ? &*found : nullptr;
}

/// The items' ids in ascending order. Fails if one occurs twice; `what` names an item: "schema".
template <class T>
Result<std::vector<decltype(T::id)>> distinct_ids(const std::vector<T>& items, std::string_view what) {
  std::vector<decltype(T::id)> ids;
  ids.reserve(items.size());
  for (const T& item : items) ids.push_back(item.id);
  std::ranges::sort(ids);
  if (const auto repeat = std::ranges::adjacent_find(ids); repeat != ids.end()) {
    return bad_request("More than one {} has the id {}", what, *repeat);
  }
  return ids;
}

}  // namespace carbon::iceberg
