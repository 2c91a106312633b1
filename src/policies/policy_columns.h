#pragma once

#include "access/restriction.h"
#include "auth/view.h"
#include "connections/origin.h"
#include "tables/columns.h"

namespace carbon::policies {

/// The columns of a table or a foreign table, for one who manages access to it.
struct PolicyColumns : catalog::Columns {
  /// A foreign table's are asked of its origin.
  static Result<PolicyColumns> of(const catalog::View& view, ObjectId table);

  /// Fails with bad_request, and the reason, unless the restriction can be applied to them and to its mapping tables.
  Result<void> check_fit(const catalog::View& view, const access::Restriction& restriction) const;

  std::optional<connections::Shape> foreign;
};

}  // namespace carbon::policies
