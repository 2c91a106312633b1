#pragma once

#include "auth/context.h"
#include "search/indexes.h"

namespace carbon::search {

struct SearchRequest {
  std::string text;
  std::vector<std::pair<std::string, std::string>> filters;  ///< on `tag`, `owner` and `tier`
  catalog::Path space;                                       ///< only in and below this
  std::size_t limit = 0;
};

/// The namespaces, tables and views that the caller can see and that have all the words, best first.
Result<json::Object> search(const catalog::Context& context, Indexes& indexes, const SearchRequest& request);

}  // namespace carbon::search
