#pragma once

#include "access/protection.h"
#include "state/draft.h"

/// Passing policies, and the tags that policies follow, from one table or column to another by column name.
namespace carbon::catalog {

/// The table's own policies and its columns' tags, as they are in the draft. Empty if it has neither.
Result<access::Protection> protection_of(Draft& draft, const Table& table);

/// Gives the table what `from` had, and records that. If it lacks a column that a policy names, it is shut.
/// `outline` is for a table whose own is not stored yet.
Result<void> inherit(Draft& draft, const Table& table, std::optional<std::string_view> outline, ObjectId from,
                     const access::Protection& protection);

/// Call once a live table has a new version, with this `outline`. A column that takes a name which a tagged one has had
/// takes over the tags that policies follow. If the metadata is another table's, all is bound again by name.
Result<void> follow_schema(Draft& draft, const Table& before, const Table& after, std::string_view outline);

}  // namespace carbon::catalog
