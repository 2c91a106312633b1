#include "access/privilege.h"

#include "base/text.h"

namespace carbon::access {
namespace {

using enum Privilege;

constexpr PrivilegeSet content{table_write_properties, table_create, table_drop, namespace_create, namespace_drop};
constexpr PrivilegeSet seeing_tables{table_read_data, table_write_properties, table_create, table_drop};

constexpr PrivilegeSet on_table{table_read_properties, table_read_data, table_write_properties,
                                table_write_data,      table_drop,      catalog_manage_content,
                                catalog_manage_access};
constexpr PrivilegeSet on_namespace = on_table | content;
constexpr PrivilegeSet on_tenant = on_namespace | PrivilegeSet{connection_manage, act_as, audit_read};
constexpr PrivilegeSet anywhere = on_tenant | grantable_on_document;

}  // namespace

Result<Privilege> parse_privilege(std::string_view name) {
  const auto privilege = privilege_names.parse(to_upper(name));
  if (privilege && anywhere.has(*privilege)) return *privilege;
  std::vector<std::string_view> known;
  for (const Privilege each : anywhere.list()) known.push_back(privilege_names[each]);
  const std::string hint = did_you_mean(name, known);
  const std::vector<std::string> all(known.begin(), known.end());
  return bad_request("Unknown privilege \"{}\"{}", name, hint.empty() ? "; use one of " + join(all, ", ") : hint);
}

std::vector<Privilege> PrivilegeSet::list() const {
  std::vector<Privilege> privileges;
  for (const std::string_view name : privilege_names.names) {
    if (const Privilege privilege = *privilege_names.parse(name); has(privilege)) privileges.push_back(privilege);
  }
  return privileges;
}

PrivilegeSet with_implied(PrivilegeSet granted) {
  if (granted.has(catalog_manage_content)) granted = granted | content;
  if (granted.has(table_write_data)) granted = granted | PrivilegeSet{table_read_data, table_write_properties};
  if (!(granted & seeing_tables).empty()) granted = granted | PrivilegeSet{table_read_properties};
  if (granted.has(document_write)) granted = granted | PrivilegeSet{document_read};
  return granted;
}

PrivilegeSet grantable_on(Level level) {
  if (level == Level::table) return on_table;
  return level == Level::space ? on_namespace : on_tenant;
}

}  // namespace carbon::access
