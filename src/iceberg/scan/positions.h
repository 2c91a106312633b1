#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

struct roaring64_bitmap_s;

namespace carbon::iceberg {

/// A set of rows of one data file, each by its place from 0.
class Positions {
 public:
  Positions();

  /// From a `deletion-vector-v1` blob. Fails with bad_request, and completes "It cannot be read: ".
  static Result<Positions> of_vector(std::string_view blob);
  std::string to_vector() const;

  /// Whether it was new.
  bool add(std::uint64_t position);
  void add(const Positions& others);
  bool contains(std::uint64_t position) const;
  std::uint64_t size() const;
  /// Those from `first` to before `end`, in ascending order.
  void for_each(std::uint64_t first, std::uint64_t end, const std::function<void(std::uint64_t)>& visit) const;

 private:
  std::unique_ptr<roaring64_bitmap_s, void (*)(roaring64_bitmap_s*)> bitmap_;
};

}  // namespace carbon::iceberg
