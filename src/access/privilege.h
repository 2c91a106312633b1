#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "base/enum_names.h"
#include "base/message.h"
#include "base/result.h"

namespace carbon::access {

enum class Privilege : std::uint8_t {
  table_read_properties,
  table_read_data,
  table_write_properties,
  table_write_data,
  table_create,
  table_drop,
  namespace_create,
  namespace_drop,
  catalog_manage_content,
  catalog_manage_access,
  connection_manage,
  act_as,
  audit_read,
  document_read,
  document_write,
  // Only operators' roles hold these.
  tenant_create,
  tenant_manage,
  metrics_read,
};

inline constexpr EnumNames<Privilege, 18> privilege_names{
    {"TABLE_READ_PROPERTIES", "TABLE_READ_DATA", "TABLE_WRITE_PROPERTIES", "TABLE_WRITE_DATA", "TABLE_CREATE",
     "TABLE_DROP", "NAMESPACE_CREATE", "NAMESPACE_DROP", "CATALOG_MANAGE_CONTENT", "CATALOG_MANAGE_ACCESS",
     "CONNECTION_MANAGE", "ACT_AS", "AUDIT_READ", "DOCUMENT_READ", "DOCUMENT_WRITE", "TENANT_CREATE", "TENANT_MANAGE",
     "METRICS_READ"}};
constexpr const auto& names_of(Privilege) { return privilege_names; }

/// One that a tenant can grant, in any letter case.
Result<Privilege> parse_privilege(std::string_view name);
constexpr json::AboutEnum<Privilege> about_enum(Privilege) {
  return {"Privilege", parse_privilege, std::to_underlying(Privilege::tenant_create)};
}

class PrivilegeSet {
 public:
  constexpr PrivilegeSet() = default;
  constexpr PrivilegeSet(std::initializer_list<Privilege> privileges) {
    for (const Privilege privilege : privileges) bits_ |= 1U << std::to_underlying(privilege);
  }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool has(Privilege privilege) const { return !(*this & PrivilegeSet{privilege}).empty(); }
  constexpr PrivilegeSet operator|(PrivilegeSet other) const { return PrivilegeSet(bits_ | other.bits_); }
  constexpr PrivilegeSet operator&(PrivilegeSet other) const { return PrivilegeSet(bits_ & other.bits_); }
  constexpr PrivilegeSet operator-(PrivilegeSet other) const { return PrivilegeSet(bits_ & ~other.bits_); }
  constexpr bool operator==(const PrivilegeSet&) const = default;

  std::vector<Privilege> list() const;

 private:
  constexpr explicit PrivilegeSet(std::uint32_t bits) : bits_(bits) {}

  std::uint32_t bits_ = 0;
};

/// The privileges themselves, and all that they include.
PrivilegeSet with_implied(PrivilegeSet granted);

/// What kind of thing a privilege is held on. Views count as tables.
enum class Level : std::uint8_t { tenant, space, table };

/// The privileges that mean something at that level of a tenant.
PrivilegeSet grantable_on(Level level);
/// A document is decided on as a table is, and has these alone.
inline constexpr PrivilegeSet grantable_on_document{Privilege::document_read, Privilege::document_write,
                                                    Privilege::catalog_manage_access};

}  // namespace carbon::access
