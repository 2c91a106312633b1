#include "tenancy/table_id.h"

#include "tenancy/coordinates.h"

namespace carbon::tenancy {

Result<TableId> TableId::from_text(std::string_view text) {
  if (const std::optional<ObjectId> table = parse_table_id(text)) return *table;
  return no_such_table("Table does not exist: {}; this route takes an id, which starts with ds_", text);
}

std::string TableId::text() const { return table_id_text(id); }

}  // namespace carbon::tenancy
