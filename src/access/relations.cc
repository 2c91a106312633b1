#include "access/relations.h"

#include "tenancy/coordinates.h"

namespace carbon::access {

std::optional<std::string> Target::id_text() const {
  if (level == Level::tenant) return std::nullopt;
  return level == Level::table ? tenancy::table_id_text(id) : "ns_" + id.hex();
}

}  // namespace carbon::access
