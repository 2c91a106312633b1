#pragma once

#include "quality/tiers.h"
#include "sql/statement.h"

namespace carbon::documents {

struct Source {
  std::string id;
  catalog::TableName name;
  bool live = false;
  json::Nullable<json::Time> last_write_at;
  json::Nullable<quality::Standing> tier;

  static json::About about() {
    return {.name = "ResultSource", .flat = "name", .notes = {{"live", "It was read from a foreign database"}}};
  }
};

/// The tables that the statement has read and that the caller can see, as they are now.
Result<std::vector<Source>> sources_of(const catalog::View& view, const sql::Statement& statement);

}  // namespace carbon::documents
