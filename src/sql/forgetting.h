#pragma once

#include "auth/context.h"

namespace carbon::sql {

/// What an erasure looks for in the history.
struct Traces {
  ObjectId table;
  std::string table_name;
  std::vector<std::string> values;  ///< the texts of the erasure's condition
  std::int64_t before_ms = 0;       ///< a statement that is sent later cannot find the rows
};

struct Forgotten {
  std::int64_t statements = 0;
  std::int64_t results = 0;
  std::int64_t unfinished = 0;     ///< statements that were passed over
  std::int64_t saved_queries = 0;  ///< with one of the values; they are their owners' to change
};

/// Takes the literals, the errors' words and the results from the statements that have used the table, or that name it,
/// one of the values or the system namespace, through which they may have read the history. Without `apply` it only
/// counts. Authorizes nothing.
Result<Forgotten> forget_statements(const catalog::Context& context, const Traces& traces, bool apply,
                                    const Guard& still_wanted);

}  // namespace carbon::sql
