#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/result.h"

namespace carbon::catalog {

/// A cursor is the key of the last item seen, so paging neither skips nor repeats an item when others come and go.
struct PageRequest {
  std::string after;
  std::size_t limit = std::numeric_limits<std::size_t>::max();
};

template <class T>
class Page {
 public:
  explicit Page(const PageRequest& request) : limit_(request.limit) {}

  /// False if the page was already full; the item is then left for the next.
  bool add(T item, std::string key) {
    has_more_ = items.size() >= limit_;
    if (has_more_) return false;
    items.push_back(std::move(item));
    last_key_ = std::move(key);
    return true;
  }

  /// Nothing on the last page.
  std::optional<std::string> next() const { return has_more_ ? std::optional(last_key_) : std::nullopt; }

  /// The same page, with each item as `convert` gives it.
  auto map(const auto& convert) const {
    Page<decltype(convert(items.front()))> other({});
    for (const T& item : items) other.items.push_back(convert(item));
    other.last_key_ = last_key_;
    other.has_more_ = has_more_;
    return other;
  }

  std::vector<T> items;

 private:
  template <class>
  friend class Page;

  std::size_t limit_;
  std::string last_key_;
  bool has_more_ = false;
};

Failure bad_cursor();

/// For a listing of the newest first.
struct TimeCursor {
  /// An empty text is the start.
  static Result<TimeCursor> parse(std::string_view text);
  std::string text() const { return fmt::format("{} {}", time_ms, id.hex()); }

  std::int64_t time_ms = INT64_MAX;
  Uuid id;
};

}  // namespace carbon::catalog
