#pragma once

#include <functional>
#include <map>
#include <type_traits>
#include <utility>
#include <vector>

namespace carbon::iceberg {

/// A list under edit, in which no change costs more than a logarithm. Items keep their order. The index is a tree, as
/// clients choose the keys and could flood a hash table.
template <class T, auto KeyMember>
class KeyedList {
 public:
  using Key = std::remove_cvref_t<std::invoke_result_t<decltype(KeyMember), T>>;

  /// Of items with the same key, the last stays.
  explicit KeyedList(std::vector<T> items) : items_(std::move(items)) {
    for (std::size_t i = 0; i < items_.size(); ++i) positions_[items_[i].*KeyMember] = i;
  }

  bool empty() const { return positions_.empty(); }
  /// The list must not be empty.
  const Key& highest_key() const { return positions_.rbegin()->first; }

  /// Null if there is none. Valid until the next `put`.
  const T* find(const Key& key) const {
    const auto found = positions_.find(key);
    return found != positions_.end() ? &items_[found->second] : nullptr;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [key, position] : positions_) visit(items_[position]);
  }

  /// Replaces the item with the same key, or else appends.
  void put(T item) {
    if (const auto [entry, added] = positions_.try_emplace(item.*KeyMember, items_.size()); added) {
      items_.push_back(std::move(item));
    } else {
      items_[entry->second] = std::move(item);
    }
  }

  /// Whether there was such an item.
  bool erase(const Key& key) { return positions_.erase(key) > 0; }

  std::vector<T> take() && {
    if (positions_.size() == items_.size()) return std::move(items_);
    std::vector<T> kept;
    kept.reserve(positions_.size());
    for (T& item : items_) {
      if (find(item.*KeyMember) == &item) kept.push_back(std::move(item));
    }
    return kept;
  }

 private:
  std::vector<T> items_;  ///< Erased ones stay until `take`.
  std::map<Key, std::size_t> positions_;
};

}  // namespace carbon::iceberg
