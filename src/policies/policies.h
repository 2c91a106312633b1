#pragma once

#include "auth/object_name.h"
#include "policies/policy_json.h"
#include "state/page.h"

/// Row filters and masks. All of it needs CATALOG_MANAGE_ACCESS on the policy's object, and a
/// policy is named by its id or its name.
namespace carbon::policies {

Result<ShownPolicy> create_policy(const catalog::Context& context, const NewPolicy& request);
/// Replaces the fields that the request has.
Result<ShownPolicy> update_policy(const catalog::Context& context, std::string_view reference,
                                  const PolicyUpdate& request);
Result<void> remove_policy(const catalog::Context& context, std::string_view reference);

Result<ShownPolicy> get_policy(const catalog::Context& context, std::string_view reference);
/// With `table`, only those that fall on it.
Result<catalog::Page<ShownPolicy>> list_policies(const catalog::Context& context, std::optional<ObjectId> table,
                                                 const catalog::PageRequest& request);

}  // namespace carbon::policies
