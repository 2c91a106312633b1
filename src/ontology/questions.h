#pragma once

#include "base/message.h"
#include "ontology/aggregation.h"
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

/// compile(), bound to its request.
using Compile = std::function<Result<Question>(const Lens& lens, const Options& options)>;

/// What each request for a page of rows has.
struct PageWanted {
  std::optional<json::Raw<json::Object, std::string>> objects;
  json::Items<std::string> order_by;
  std::optional<std::int64_t> limit;
  std::optional<std::int64_t> page_size;
  std::optional<std::string> cursor;

  static json::About about() {
    return {.defaults = "order_by",
            .notes = {{"objects",
                       "A type's name; or an object with one of type, from (and follow), union, intersect and "
                       "subtract, and perhaps where"},
                      {"order_by", "Each a name, perhaps with \"desc\" after it"},
                      {"cursor", "In place of all else"}}};
  }
};

struct FindObjects {
  PageWanted page;
  json::Items<std::string> select;

  static json::About about() { return {.flat = "page", .defaults = "select"}; }
};

struct GetObject {
  std::string type;
  json::Items<json::Raw<>> key;
};

struct Aggregate {
  PageWanted page;
  json::Items<Metric> metrics;
  json::Items<json::Raw<std::string, Group>> group_by;

  static json::About about() { return {.flat = "page", .defaults = "metrics group_by"}; }
};

Result<Question> compile(const FindObjects& request, const Lens& lens, const Options& options);
Result<Question> compile(const GetObject& request, const Lens& lens, const Options& options);
Result<Question> compile(const Aggregate& request, const Lens& lens, const Options& options);

}  // namespace carbon::ontology
