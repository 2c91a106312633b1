#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace carbon {

/// Keeps the most recently used values within a budget of bytes. Safe to share between threads.
template <class Value>
class LruCache {
 public:
  using Pointer = std::shared_ptr<const Value>;

  explicit LruCache(std::size_t budget_bytes) : budget_bytes_(budget_bytes) {}

  /// Null if absent.
  Pointer find(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  /// `heap_bytes` is what the value holds beyond its own size. One that is larger than the budget is not kept.
  void put(std::string_view key, Pointer value, std::size_t heap_bytes) {
    const std::size_t bytes = bookkeeping_bytes + key.size() + sizeof(Value) + heap_bytes;
    const std::scoped_lock lock(mutex_);
    remove(key);
    if (bytes > budget_bytes_) return;
    while (used_bytes_ + bytes > budget_bytes_) remove(entries_.back().key);
    entries_.push_front({std::string(key), std::move(value), bytes});
    index_.emplace(entries_.front().key, entries_.begin());
    used_bytes_ += bytes;
  }

  void erase(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    remove(key);
  }

 private:
  static constexpr std::size_t bookkeeping_bytes = 160;

  struct Entry {
    std::string key;
    Pointer value;
    std::size_t bytes;
  };

  void remove(std::string_view key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return;
    const auto entry = found->second;
    used_bytes_ -= entry->bytes;
    index_.erase(found);
    entries_.erase(entry);
  }

  const std::size_t budget_bytes_;
  std::mutex mutex_;
  std::list<Entry> entries_;  ///< most recently used first
  std::unordered_map<std::string_view, typename std::list<Entry>::iterator> index_;
  std::size_t used_bytes_ = 0;
};

}  // namespace carbon
