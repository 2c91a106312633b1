#pragma once

#include "catalog/view.h"

/// Protection follows a name as well as a table. A table that takes the name of one on which policies fell takes over
/// that table's policies and the tags that policies follow, by column name. If it lacks a column, it is shut.
namespace carbon::catalog {

/// Call before a live table is renamed or dropped.
void leave_name(Change& change, const Table& table);

/// Call once a table has been given a name, and is in the draft. `outline` is for one that is not stored yet.
Result<void> take_name(Change& change, const Table& table, std::optional<std::string_view> outline = std::nullopt);

/// Call once a live table has a new version, with this `outline`. A column that takes the name of a dropped one takes
/// over the tags that policies follow. If the metadata is another table's, all is bound again by name.
Result<void> follow_schema(Change& change, const Table& before, const Table& after, std::string_view outline);

/// Call before a table's row is erased. The names that it has left stay protected without it.
Result<void> keep_protection(Draft& draft, const Table& table);

}  // namespace carbon::catalog
