#pragma once

#include "state/draft.h"

/// Protection follows a name as well as a table. A table that takes the name of one on which policies fell inherits
/// what that table had when it left, less what an access manager has taken off it since.
namespace carbon::catalog {

/// Call before a live table is renamed or dropped.
Result<void> leave_name(Draft& draft, const Table& table);

/// Call once a table has been given a name, and is in the draft. `outline` is for one that is not stored yet.
Result<void> take_name(Draft& draft, const Table& table, std::optional<std::string_view> outline = std::nullopt);

/// Call before a table's row is erased. The names that it has left stay protected without it.
Result<void> keep_protection(Draft& draft, const Table& table);

}  // namespace carbon::catalog
