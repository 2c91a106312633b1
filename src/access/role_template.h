#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "access/privilege.h"
#include "base/json.h"

namespace carbon::access {

inline constexpr std::string_view admin_role = "admin";
inline constexpr std::string_view maintenance_role = "maintenance";

/// The roles that a tenant is born with, and those from outside who are in them.
struct RoleTemplate {
  using Bindings = std::map<std::string, std::set<std::string>>;  ///< roles, by member

  std::map<std::string, PrivilegeSet> roles;  ///< each on the whole tenant
  Bindings principals;
  Bindings groups;
};

/// What tenants get until an operator says otherwise.
const RoleTemplate& built_in_template();
/// The roles of operators.
const RoleTemplate& platform_template();

/// A template as it is sent and stored.
struct TemplateLists {
  std::map<std::string, std::vector<Privilege>> roles;
  RoleTemplate::Bindings principals;
  RoleTemplate::Bindings groups;

  static json::About about() {
    return {.name = "RoleTemplate",
            .defaults = "*",
            .notes = {{"roles", "Privileges, by role. Built-in roles that are left out keep theirs"},
                      {"principals", "Roles, by a principal of an issuer"},
                      {"groups", "Roles, by a group of an issuer"}}};
  }
};

TemplateLists lists_of(const RoleTemplate& roles);

/// The built-in template, with these roles added or replaced, and these bindings. `admin` cannot be changed.
Result<RoleTemplate> template_from(const TemplateLists& lists);

/// What template_from() needs to give it back. A later Carbon may then change the built-in roles.
TemplateLists beyond_built_in(RoleTemplate roles);

}  // namespace carbon::access
