#pragma once

#include "sql/dialect.h"
#include "sql/refresh.h"
#include "tables/typed_names.h"

/// For planning views that read views which do not exist yet. Once they do, the engine says what a query reads.
namespace carbon::pipelines {

/// A name that stands where a table does.
struct Reference {
  catalog::TypedName name;  ///< whole
  std::size_t start = 0;
  std::size_t end = 0;

  bool is(const catalog::Path& table) const;
};

/// Without those of the query's own WITH.
std::vector<Reference> references_in(std::string_view query, const catalog::Path& space, const sql::Dialect& dialect);

/// A query of one row of nulls, with its columns.
std::string nulls_like(const sql::Shape& shape, const sql::Dialect& dialect);

/// The query with a row of nulls in the place of each of these tables. Its lines stay where they are.
std::string with_stand_ins(std::string query, const catalog::Path& space,
                           const std::map<catalog::Path, sql::Shape>& tables, const sql::Dialect& dialect);

}  // namespace carbon::pipelines
