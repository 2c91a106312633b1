#pragma once

#include "auth/context.h"

namespace carbon::sql {

/// What an erasure looks for in the history.
struct Traces {
  ObjectId table;
  std::string table_name;
  std::vector<std::string> values;  ///< of its condition and its rows, in small letters
  /// Only this one's statements and saved queries are searched for the values; with nothing, everyone's.
  std::optional<SubjectId> owner;
  std::int64_t before_ms = 0;  ///< a statement that is sent later cannot find the rows
};

/// Those of the condition's literals that are long enough to tell anything.
std::vector<std::string> telling_values(std::string_view condition);

struct Forgotten {
  std::int64_t statements = 0;
  std::int64_t results = 0;
  std::int64_t saved_queries = 0;  ///< with one of the values; they are their owners' to change
};

/// Takes the literals, the errors' words and the results from the ended statements that have used the table or have one
/// of the values, and the results from those that have read the history. Without `apply` it only counts. Authorizes
/// nothing.
Result<Forgotten> forget_statements(const catalog::Context& context, const Traces& traces, bool apply,
                                    const Guard& still_wanted);

Result<std::int64_t> count_unfinished(const catalog::Context& context, std::int64_t before_ms);

/// For the error of a secret statement, whose words can quote its text or a row.
void seal(const catalog::Context& context, Error& error);
bool is_sealed(std::string_view message);
Result<std::string> unsealed(const catalog::Context& context, std::string_view message);

}  // namespace carbon::sql
