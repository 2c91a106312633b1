#include "state/registry.h"

#include "base/text.h"
#include "state/rows.h"

namespace carbon::catalog {

Registry::Registry() { rows::register_core(*this); }

void Registry::add_table(database::Literal table, std::initializer_list<Reference> references) {
  const std::string of_tenant = concat("DELETE FROM ", table.text, " WHERE tenant_id = $1");
  on_erase("tenant", database::intern(of_tenant));
  for (const auto& [kind, column] : references)
    on_erase(kind, database::intern(concat(of_tenant, " AND ", column.text, " = $2")));
}

const RowKind* Registry::kind_named(std::string_view name) const {
  const auto found = std::ranges::find(kinds_, name, &RowKind::name);
  return found != kinds_.end() ? *found : nullptr;
}

std::vector<database::Statement> Registry::clean_up(std::string_view kind, const database::Row& key) const {
  std::vector<database::Statement> statements;
  if (const auto found = clean_ups_.find(kind); found != clean_ups_.end()) {
    for (const char* sql : found->second) statements.push_back({sql, key});
  }
  return statements;
}

}  // namespace carbon::catalog
