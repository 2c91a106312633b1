#pragma once

#include <span>
#include <string_view>

#include "access/privilege.h"

namespace carbon::access {

inline constexpr std::string_view admin_role = "admin";

struct RoleTemplate {
  std::string_view name;
  PrivilegeSet privileges;  ///< on the whole tenant
};

/// The roles that every tenant is born with.
std::span<const RoleTemplate> tenant_roles();
/// The roles of operators.
std::span<const RoleTemplate> platform_roles();

}  // namespace carbon::access
