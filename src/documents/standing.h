#pragma once

#include "auth/context.h"
#include "sql/dialect.h"

/// All that a query's result depends on beside its text and its parameters.
namespace carbon::documents {

/// What the words of a query, and of its views, let into its result. A column that is named like such a function counts
/// too, which only costs a run.
struct Influences {
  bool varies = false;  ///< by the clock, by chance, or with the catalog
  bool by_day = false;
  bool by_caller = false;

  void add_those_in(std::string_view query, const sql::Dialect& dialect);
};

/// What one run of a query has read.
struct Footprint {
  std::vector<ObjectId> objects;  ///< tables, views and foreign tables
  Influences influences;
};

/// For a caller who can see the objects. `own` are the influences of the query's text.
Result<Footprint> footprint_of(const catalog::View& view, std::vector<ObjectId> objects, Influences own);

/// This is the decision on a kept result. Equal texts mean that the query would give their callers the same rows at
/// those times. It is nothing if the caller may not read all of it, or if only a run can tell.
std::optional<std::string> standing_of(const catalog::View& view, const Footprint& footprint, std::int64_t time_ms);

}  // namespace carbon::documents
