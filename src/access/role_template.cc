#include "access/role_template.h"

namespace carbon::access {
namespace {

Result<RoleTemplate::Bindings> checked(RoleTemplate::Bindings bindings, const RoleTemplate& known) {
  for (const auto& [member, roles] : bindings) {
    for (const std::string& role : roles) {
      if (!known.roles.contains(role)) return bad_request("{} is bound to \"{}\", which is no role here", member, role);
    }
  }
  std::erase_if(bindings, [](const auto& each) { return each.second.empty(); });
  return bindings;
}

}  // namespace

using enum Privilege;

const RoleTemplate& built_in_template() {
  static const RoleTemplate built_in{{
      {std::string(admin_role),
       {table_write_data, catalog_manage_content, catalog_manage_access, connection_manage, act_as, audit_read}},
      {"reader", {table_read_data}},
      {"editor", {table_write_data, table_create, namespace_create}},
      {"ingest", {table_write_data, table_create, namespace_create, table_drop, namespace_drop}},
      {std::string(maintenance_role), {table_write_data}},
      {"auditor", {audit_read}},
  }};
  return built_in;
}

const RoleTemplate& platform_template() {
  static const RoleTemplate platform{{
      {std::string(admin_role), {tenant_create, tenant_manage, catalog_manage_access, audit_read, metrics_read}},
      {"provisioner", {tenant_create}},
      {"monitor", {metrics_read}},
  }};
  return platform;
}

TemplateLists lists_of(const RoleTemplate& roles) {
  TemplateLists lists{{}, roles.principals, roles.groups};
  for (const auto& [name, held] : roles.roles) lists.roles[name] = held.list();
  return lists;
}

Result<RoleTemplate> template_from(const TemplateLists& lists) {
  RoleTemplate whole = built_in_template();
  for (const auto& [role, privileges] : lists.roles) {
    PrivilegeSet held;
    for (const Privilege privilege : privileges) held = held | PrivilegeSet{privilege};
    if (!(held - grantable_on(Level::tenant)).empty())
      return bad_request("A role of the template holds its privileges on the tenant, and so none on a document");
    if (role == admin_role && held != whole.roles.at(role)) return bad_request("The role admin cannot be changed");
    whole.roles[role] = held;
  }
  CARBON_ASSIGN(whole.principals, checked(lists.principals, whole));
  CARBON_ASSIGN(whole.groups, checked(lists.groups, whole));
  return whole;
}

TemplateLists beyond_built_in(RoleTemplate roles) {
  for (const auto& [name, held] : built_in_template().roles) {
    if (roles.roles.at(name) == held) roles.roles.erase(name);
  }
  return lists_of(roles);
}

}  // namespace carbon::access
