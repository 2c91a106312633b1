#include "database/mapping.h"

#include <fmt/ranges.h>

namespace carbon::database {

TableSql::TableSql(Literal table, std::size_t key_size, const std::vector<std::string_view>& columns)
    : name(table), column_list(fmt::format("{}", fmt::join(columns, ", "))) {
  std::string key = "tenant_id";
  std::string is_key = "tenant_id = $1";
  std::string markers = "$1";
  std::vector<std::string> updates;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    markers += fmt::format(", ${}", at + 2);
    if (at < key_size) {
      key += fmt::format(", {}", columns[at]);
      is_key += fmt::format(" AND {} = ${}", columns[at], at + 2);
    } else {
      updates.push_back(fmt::format("{} = ${}", columns[at], at + 2));
    }
  }
  select_one = intern(fmt::format("SELECT {} FROM {} WHERE {}", column_list, name.text, is_key));
  erase_one = intern(fmt::format("DELETE FROM {} WHERE {}", name.text, is_key));
  upsert = intern(fmt::format("INSERT INTO {} (tenant_id, {}) VALUES ({}) ON CONFLICT ({}) DO UPDATE SET {}", name.text,
                              column_list, markers, key, fmt::join(updates, ", ")));
}

const char* TableSql::select(Literal rest) const {
  return intern(fmt::format("SELECT {} FROM {} WHERE tenant_id = $1 {}", column_list, name.text, rest.text));
}

}  // namespace carbon::database
