#pragma once

#include <variant>

#include "base/limits.h"
#include "base/lru_cache.h"

namespace carbon::ontology {

/// The claims that queries on this replica have found true, each of one version of a table's rows. To forget one only
/// costs its check again. Safe to share between threads.
class Proofs {
 public:
  bool has(const std::string& version, const std::string& claim) {
    return known_.find(version + ' ' + claim) != nullptr;
  }
  void add(const std::string& version, const std::string& claim) {
    known_.put(version + ' ' + claim, std::make_shared<const std::monostate>(), 0);
  }

 private:
  LruCache<std::monostate> known_{8 * mib};
};

}  // namespace carbon::ontology
