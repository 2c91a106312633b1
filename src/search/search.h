#pragma once

#include "auth/context.h"
#include "quality/tiers.h"
#include "search/indexes.h"

namespace carbon::search {

struct SearchRequest {
  std::string text;
  std::vector<std::pair<std::string, std::string>> filters;  ///< on `tag`, `owner` and `tier`
  catalog::Path space;                                       ///< only in and below this
  std::size_t limit = 0;
};

struct Found {
  std::string id;
  json::OneOf<"namespace table view connection foreign_schema foreign_table document"> kind;
  catalog::TableName name;
  catalog::ShownLabels labels;
  json::Nullable<quality::Standing> tier;
  std::int64_t score = 0;
  std::vector<std::string> matched;

  static json::About about() { return {.flat = "name labels"}; }
};

struct Results {
  std::vector<Found> results;
  bool has_more = false;
};

/// The namespaces, tables, views and documents that the caller can see and that have all the words, best first.
Result<Results> search(const catalog::Context& context, Indexes& indexes, const SearchRequest& request);

}  // namespace carbon::search
