#pragma once

#include "auth/restrictions.h"
#include "state/object_kind.h"

namespace carbon::policies {

/// The rows and values of a table that one restriction leaves, as a table of their own.
struct Projection : catalog::Substitute {
  ObjectId table;
  std::string key;                       ///< the restriction's
  std::int64_t seq = 0;                  ///< the tenant's revision at which its source was read
  std::optional<std::int64_t> stale_ms;  ///< when its source moved on
  std::string shape;                     ///< a digest of what its files depend on in the schema
  std::int64_t build_ms = 0;             ///< how long the last build took
  std::int64_t deleted_rows = 0;         ///< that are still in its data files
};
using ProjectionPtr = std::shared_ptr<const Projection>;

/// Those that are served. Each is in its table, under its key.
const catalog::ObjectKind<Projection>& projections();

/// The caller's projection of the table, however old; or null.
inline ProjectionPtr own_projection(const catalog::View& view, ObjectId table) {
  return projections().named(view.state(), table, catalog::restriction_key(view, table));
}

}  // namespace carbon::policies
