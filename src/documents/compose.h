#pragma once

#include "auth/context.h"
#include "documents/inputs.h"
#include "ontology/options.h"

/// From a cell to the one statement that gives its result. The cells that it reads become its WITH, so no result
/// is ever left behind for another to read.
namespace carbon::documents {

inline constexpr std::int64_t max_cell_rows = 10'000;

/// For the caller's engine and their ontology. Its `only_reads` is set unless it is no query. Fails with not_found if
/// there is no such cell.
Result<sql::Query> compose(const catalog::View& view, const Content& content, std::string_view cell,
                           const Inputs& inputs, const ontology::Options& options);

/// The tables behind its ontology cells, of those that the caller can use.
std::set<ObjectId> tables_asked_in(const catalog::View& view, const Content& content);

/// Makes sure that the engine takes it for nothing else.
sql::Query as_read(sql::Query query, const catalog::Tenant& tenant);

}  // namespace carbon::documents
