#pragma once

#include "auth/object_name.h"
#include "state/page.h"

/// Row filters and masks, in the API's words. All of it needs CATALOG_MANAGE_ACCESS on the policy's object, and a
/// policy is named by its id or its name.
namespace carbon::policies {

/// Projections that are the same for every reader are built at once.
Result<json::Object> create_policy(const catalog::Context& context, const catalog::ObjectName& on,
                                   const json::Fields& request);
/// Replaces the fields that the request has.
Result<json::Object> update_policy(const catalog::Context& context, std::string_view reference,
                                   const json::Fields& request);
Result<void> remove_policy(const catalog::Context& context, std::string_view reference);

Result<json::Object> get_policy(const catalog::Context& context, std::string_view reference);
/// With `table`, only those that fall on it.
Result<catalog::Page<json::Object>> list_policies(const catalog::Context& context, std::optional<ObjectId> table,
                                                  const catalog::PageRequest& request);

}  // namespace carbon::policies
