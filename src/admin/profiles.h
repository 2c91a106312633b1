#pragma once

#include "auth/context.h"
#include "state/page.h"

/// Storage profiles. All of it is in the platform, and needs TENANT_MANAGE.
namespace carbon::catalog {

/// `fields` are a profile's, and `secret_access_key`. The store is probed first, and refused with the reason unless its
/// keys are confined.
Result<ProfilePtr> create_profile(const Context& platform, const json::Fields& fields);
/// The same for those that change, which may be the parent key. Requests go on with the old one until it returns.
Result<ProfilePtr> update_profile(const Context& platform, const std::string& name, const json::Fields& fields);

Result<ProfilePtr> get_profile(const Context& platform, const std::string& name);
Result<Page<ProfilePtr>> list_profiles(const Context& platform, const PageRequest& request);
/// Fails while a tenant uses it, or it is the default. No file is touched.
Result<void> delete_profile(const Context& platform, const std::string& name);

}  // namespace carbon::catalog
