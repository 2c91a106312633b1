#pragma once

#include "catalog/context.h"
#include "catalog/page.h"

namespace carbon::catalog {

/// What is left out takes the operator's default.
struct NewTenant {
  std::string name;
  std::optional<TenantId> id;
  std::optional<std::string> env;
  std::optional<std::string> storage;
  std::optional<std::string> engine;
  std::optional<std::vector<std::string>> authorized_paths;
};

/// Makes a tenant, with the built-in roles, ready to be served. Asking again gives the same tenant, unless something
/// that is asked for differs: that fails with already_exists. `platform` is a context in the platform.
Result<TenantPtr> create_tenant(const Context& platform, const NewTenant& request);

/// Those that the caller may enter.
Result<Page<TenantPtr>> list_tenants(const Context& platform, const PageRequest& request);

/// Fails if a path overlaps another tenant's, or if one that is taken away still has a table in it.
Result<void> set_authorized_paths(const Context& platform, const Tenant& tenant, const std::vector<std::string>& paths);

struct SettingsUpdate {
  std::optional<std::int64_t> trash_seconds;
  std::optional<bool> replace_locations;
};
Result<TenantSettings> update_settings(const Context& context, const SettingsUpdate& update);

inline constexpr std::string_view admin_operator = "admin";

/// Whether set_up_platform() has run on this database.
Result<bool> platform_exists(Catalog& catalog);
/// On the first start, makes the operator `admin` and the tenant `first_tenant`. Later it only sets that operator's
/// secret, if it differs.
Result<void> set_up_platform(Catalog& catalog, std::string_view admin_secret, std::string_view first_tenant);

}  // namespace carbon::catalog
