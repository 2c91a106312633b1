#pragma once

#include "ontology/draft.h"

/// From the API's requests to one statement each. All of this is pure.
namespace carbon::ontology {

struct Question {
  /// The statement, with these of its checks. Its columns have the names that the answer shows.
  sql::Query query(std::span<const Check> with) const;

  std::string type;
  std::vector<Reading> readings;
  std::vector<Check> checks;
  std::vector<std::string> complaints;  ///< what its checks can fail with
  std::int64_t page_size = 0;

  std::string opening;  ///< the statement up to where checks go
  std::string nulls;    ///< a check's select list
  sql::Query rest;
};

using Compile = Result<Question> (*)(const Lens& lens, const json::Fields& request, const Options& options);

/// `objects`, and optionally `select`, `order_by`, `limit` and `page_size`.
Result<Question> find_objects(const Lens& lens, const json::Fields& request, const Options& options);
/// `type` and `key`.
Result<Question> get_object(const Lens& lens, const json::Fields& request, const Options& options);
/// `objects`, and optionally `metrics`, `group_by`, `order_by`, `limit` and `page_size`.
Result<Question> aggregate(const Lens& lens, const json::Fields& request, const Options& options);

}  // namespace carbon::ontology
