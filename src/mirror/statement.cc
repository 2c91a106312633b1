#include "mirror/statement.h"

#include <algorithm>
#include <array>

namespace carbon::mirror {

Result<RefreshStatement> parse_refresh(sql::Reader& reader) {
  constexpr std::array<std::string_view, 3> scopes{"database", "schema", "table"};
  const auto* const scope = std::ranges::find_if(scopes, [&](std::string_view word) { return reader.take(word); });
  const Result<catalog::TypedName> name = reader.name("a name");
  const bool with_details = !reader.take("names");
  if (scope == scopes.end() || !name || std::ssize(name->parts) != scope - scopes.begin() + 1 || !reader.is_at_end()) {
    return bad_request(
        "Write REFRESH FOREIGN and then DATABASE connection, SCHEMA connection.schema or TABLE "
        "connection.schema.table; add NAMES to leave out the details");
  }
  return RefreshStatement{name->path(), with_details};
}

}  // namespace carbon::mirror
