#include "access/role_template.h"

namespace carbon::access {

using enum Privilege;

std::span<const RoleTemplate> tenant_roles() {
  static constexpr auto roles = std::to_array<RoleTemplate>({
      {admin_role,
       {table_write_data, catalog_manage_content, catalog_manage_access, connection_manage, act_as, audit_read}},
      {"reader", {table_read_data}},
      {"editor", {table_write_data, table_create, namespace_create}},
      {"ingest", {table_write_data, table_create, namespace_create, table_drop, namespace_drop}},
      {"maintenance", {table_write_data}},
      {"auditor", {audit_read}},
  });
  return roles;
}

std::span<const RoleTemplate> platform_roles() {
  static constexpr auto roles = std::to_array<RoleTemplate>({
      {admin_role, {tenant_create, tenant_manage, catalog_manage_access, audit_read}},
      {"provisioner", {tenant_create}},
  });
  return roles;
}

}  // namespace carbon::access
