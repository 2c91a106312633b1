#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "iceberg/common_update.h"
#include "iceberg/keyed_list.h"

namespace carbon::iceberg {

/// The schemas, specs, sort orders or view versions of metadata under edit. The catalog numbers them, and reuses an
/// item whose `content_of` is the same.
template <class T>
class NumberedList {
 public:
  /// `what` names an item in errors: "schema".
  NumberedList(std::vector<T> items, std::string_view what) : items_(std::move(items)), what_(what) {}

  const KeyedList<T, &T::id>& items() const { return items_; }

  /// Makes the existing item with this content the last added one. False if there is none.
  bool reuse(const T& item) {
    // Built on first use, since most commits add none of these.
    if (!contents_) {
      contents_.emplace();
      items_.for_each([&](const T& known) { contents_->emplace(content_of(known), known.id); });
    }
    const Content first{content_of(item), std::numeric_limits<std::int32_t>::min()};
    const auto found = contents_->lower_bound(first);
    if (found == contents_->end() || found->first != first.first) return false;
    last_added_ = found->second;
    return true;
  }

  /// One above the highest id, and at least `least`.
  Result<std::int32_t> next_id(std::int32_t least) const {
    if (items_.empty()) return least;
    if (items_.highest_key() == std::numeric_limits<std::int32_t>::max()) {
      return bad_request("Cannot add a {}: there is no id above {}", what_, items_.highest_key());
    }
    return std::max(least, items_.highest_key() + 1);
  }

  /// The item's id must be free.
  void add(T item) {
    if (contents_) contents_->emplace(content_of(item), item.id);
    last_added_ = item.id;
    items_.put(std::move(item));
  }

  /// The id of an existing item, given that id or `last_added_id`.
  Result<std::int32_t> resolve(std::int32_t id) const {
    if (id == last_added_id) {
      if (!last_added_) return bad_request("Cannot use the last added {}: this commit has added none", what_);
      id = *last_added_;
    }
    if (items_.find(id) == nullptr) return bad_request("Cannot find a {} with the id {}", what_, id);
    return id;
  }

  /// An unknown id is ignored.
  void erase(std::int32_t id) {
    if (const T* item = items_.find(id); item != nullptr && contents_) contents_->erase({content_of(*item), id});
    items_.erase(id);
  }

  std::vector<T> take() && { return std::move(items_).take(); }

 private:
  using Content = std::pair<std::string, std::int32_t>;

  KeyedList<T, &T::id> items_;
  std::string_view what_;
  std::optional<std::set<Content>> contents_;
  std::optional<std::int32_t> last_added_;
};

/// Drops a log's entries up to and including the last one that `is_gone`. With a gap in it, the log would claim that
/// the entry before the gap was current during it.
template <class Entry, class IsGone>
void cut_log(std::vector<Entry>& log, IsGone is_gone) {
  log.erase(log.begin(), std::find_if(log.rbegin(), log.rend(), is_gone).base());
}

}  // namespace carbon::iceberg
