#pragma once

#include "auth/context.h"
#include "auth/object_name.h"
#include "state/page.h"
#include "upkeep/policy.h"

/// Policies as the database has them.
namespace carbon::upkeep {

/// What stands for the tenant where a policy has its object's id.
inline constexpr std::string_view tenants_policy = "tenant";

struct PolicyInfo {
  std::string id;
  catalog::ObjectName on;
  json::Raw<Policy> policy;  ///< the fields that the object sets itself
  Policy effective;

  static json::About about() { return {.name = "UpkeepPolicy", .notes = {{"id", "The object's, or `tenant`"}}}; }
};

/// As change_fields(). It needs CATALOG_MANAGE_ACCESS on the object.
Result<PolicyInfo> set_policy(const catalog::Context& context, const catalog::ObjectName& on,
                              const json::Patch<Policy>& changes, const Options& options);
/// The object then inherits all. It needs CATALOG_MANAGE_ACCESS on the object.
Result<void> remove_policy(const catalog::Context& context, ObjectId object);
/// On the objects that the caller can see.
Result<catalog::Page<PolicyInfo>> list_policies(const catalog::Context& context, const catalog::PageRequest& request,
                                                const Options& options);

/// Authorizes nothing.
Result<Policy> read_policy(const catalog::View& view, ObjectId object, const Options& options);

/// Authorizes nothing.
Result<Policies> read_policies(database::Database& database, TenantId tenant);

/// Sets all of an object's own fields; with none it has no row. Checks nothing.
void store_policy(catalog::Draft& draft, ObjectId object, const json::Object& fields);
/// For a new table to which Carbon itself commits, perhaps thousands of times a day. By default a table keeps all.
void keep_short_history(catalog::Draft& draft, ObjectId table);

}  // namespace carbon::upkeep
