#pragma once

#include "auth/context.h"
#include "state/page.h"

/// The OpenID Connect providers that Carbon trusts. All of it is in the platform, and needs TENANT_MANAGE.
namespace carbon::catalog {

/// Its keys are fetched first, so that a wrong address is found now. Fails with already_exists if a different issuer
/// of that name has left principals or groups, unless the field `adopt` is true.
Result<identity::IssuerPtr> create_issuer(const Context& platform, const json::Fields& fields);
/// `fields` has those that change. It ends the tokens that Carbon gave in exchange for the issuer's.
Result<identity::IssuerPtr> update_issuer(const Context& platform, const std::string& name, const json::Fields& fields);

Result<identity::IssuerPtr> get_issuer(const Context& platform, const std::string& name);
Result<Page<identity::IssuerPtr>> list_issuers(const Context& platform, const PageRequest& request);
/// Fails while the role template names it. Its principals and groups stay in their tenants.
Result<void> delete_issuer(const Context& platform, const std::string& name);

}  // namespace carbon::catalog
