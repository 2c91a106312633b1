#pragma once

#include "connections/origin.h"
#include "state/model.h"

namespace carbon::connections {

/// What a sync's statement gets when it names a foreign table. It is authorized, audited and traced as that table.
struct Substitute {
  /// Each as the origin would give it for its column's `value`.
  using Row = std::vector<std::optional<std::string>>;
  struct Feed {
    Shape shape;
    std::vector<Row> rows;
  };

  /// By coordinate. A table that has none is read at the origin.
  std::map<catalog::Path, Feed> feeds;
  std::string snapshot;  ///< as Origin::Login has it

  const Feed* feed_of(const catalog::Path& coordinate) const {
    return feeds.contains(coordinate) ? &feeds.at(coordinate) : nullptr;
  }
  void adjust(Origin::Login& login) const {
    login.snapshot = snapshot;
    login.reads_any_type = true;
  }
};
using SubstitutePtr = std::shared_ptr<const Substitute>;

}  // namespace carbon::connections
