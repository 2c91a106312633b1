#include "sql/optimize.h"

namespace carbon::sql {

Result<Optimize> parse_optimize(Reader& reader) {
  reader.take("table");
  Optimize asked{.table_position = reader.peek().start};
  CARBON_ASSIGN(asked.table, reader.name("a table's name"));
  asked.table_end = reader.taken_end();
  asked.of_manifests = reader.take("rewrite manifests");
  asked.is_full = !asked.of_manifests && reader.take("full");
  if (!asked.of_manifests && !asked.is_full && reader.take("min files")) {
    CARBON_ASSIGN(asked.min_files, reader.integer("a number of files"));
    if (asked.min_files < 2) return reader.refuse("MIN FILES must be at least 2");
  }
  if (!asked.of_manifests && reader.is_at("where")) {
    asked.condition = reader.peek().start;
    while (!reader.is_at_end() && !reader.is_at("zorder by")) reader.next();
  }
  if (reader.is_at("zorder by"))
    return reader.refuse(
        "Carbon has no ZORDER. Give the table a sort order with ALTER TABLE, and then OPTIMIZE it with FULL");
  CARBON_TRY(reader.expect_end());
  return asked;
}

}  // namespace carbon::sql
