#pragma once

#include "engine/duckdb/translation.h"
#include "engine/duckdb/write/upkeep.h"

namespace carbon::engine::duck {

/// Takes the rows that the DELETE matches out of the files of each of its table's branches, whether or not a delete
/// file hides them already. Each branch gets a snapshot whose manifests say nothing of any file that has gone, and that
/// has no equality deletes, since those hold values. Without `apply` it only counts.
///
/// Gives `rows`, which include those in the files of other snapshots with today's columns; `matching_files` and `files`
/// to write anew, on the branches; and `branches`.
Result<NamedCounts> erase_rows(Connection& connection, Statement& statement, const Translation& deletion, bool apply);

/// The long texts that the same rows have outside lists and maps, and no other stored row has. If there are too many to
/// judge, it gives more than sql::max_erased_texts.
Result<std::vector<std::string>> texts_to_erase(Connection& connection, Statement& statement,
                                                const Translation& deletion);

}  // namespace carbon::engine::duck
