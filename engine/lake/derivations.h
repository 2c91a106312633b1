#pragma once

#include <map>

#include "access/derivation.h"
#include "engine/lake/catalog_client.h"

namespace carbon::engine::lake {

/// What the statements of one request have made their writes of.
class Derivations {
 public:
  /// What came from a table that an earlier statement wrote has also come from that one's sources, whose protection it
  /// does not have yet.
  void add(const Table& target, access::Derivation derivation);
  /// With its columns as they are named now.
  access::Derivation of(const Table& target) const;

 private:
  struct Written {
    std::map<std::int32_t, std::set<access::Origin>> origins;  ///< by field id
    std::vector<access::Derivation::Source> sources;           ///< whose keys have field ids for names
    std::vector<access::Origin> names;
    bool replaces = false;
    std::map<std::int32_t, iceberg::Type> types;   ///< when each column was first written
    std::map<std::int32_t, std::int32_t> columns;  ///< by the id of each field inside one
  };

  std::map<ObjectId, Written> by_table_;
};

}  // namespace carbon::engine::lake
