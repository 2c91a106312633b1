#include "catalog/issuers.h"

#include "catalog/tenants.h"

namespace carbon::catalog {
namespace {

using identity::Issuer;
using identity::IssuerPtr;

Result<IssuerPtr> find_issuer(const View& view, const std::string& name) {
  CARBON_TRY(view.require_on_tenant(Privilege::tenant_manage));
  const auto found = view.state().setup().issuers.find(name);
  if (found == view.state().setup().issuers.end()) return not_found("There is no issuer {}", name);
  return found->second;
}

/// `issuer` has the version that it replaces, which is nil for a new one.
Result<IssuerPtr> save(const Context& platform, Issuer issuer) {
  CARBON_TRY(check_issuer(issuer));
  if (const auto keys = identity::PublicKeys::fetch(issuer.url, issuer.jwks_uri); !keys) {
    return bad_request("The issuer's keys cannot be fetched. {}", keys.error().message);
  }
  const Uuid replaced = std::exchange(issuer.version, Uuid::random());
  return platform.change<IssuerPtr>([&](Change& change) -> Result<IssuerPtr> {
    CARBON_TRY(change.require_on_tenant(Privilege::tenant_manage));
    if (!replaced.is_nil()) CARBON_TRY(find_issuer(change, issuer.name));
    if (!issuer.default_role.empty() && !change.state().setup().role_template.roles.contains(issuer.default_role)) {
      return bad_request("The default_role \"{}\" is not in the role template", issuer.default_role);
    }
    for (const auto& [name, other] : change.state().setup().issuers) {
      if (other->version == replaced) continue;
      if (name == issuer.name) return already_exists("The issuer {} already exists, or has just been changed", name);
      if (other->url == issuer.url) return already_exists("The issuer {} has that url already", name);
    }
    change.draft().put(Document::of(issuer));
    change.record({.type = replaced.is_nil() ? "issuer.created" : "issuer.updated",
                   .object_id = issuer.name,
                   .detail = to_json(issuer)});
    return std::make_shared<const Issuer>(issuer);
  });
}

}  // namespace

Result<IssuerPtr> create_issuer(const Context& platform, const json::Fields& fields) {
  CARBON_TRY(as_manager(platform));
  CARBON_ASSIGN(Issuer issuer, identity::parse_issuer(fields));
  return save(platform, std::move(issuer));
}

Result<IssuerPtr> update_issuer(const Context& platform, const std::string& name, const json::Fields& fields) {
  CARBON_ASSIGN(const IssuerPtr before, get_issuer(platform, name));
  CARBON_ASSIGN(Issuer issuer, identity::parse_issuer(fields, *before));
  return issuer == *before ? before : save(platform, std::move(issuer));
}

Result<IssuerPtr> get_issuer(const Context& platform, const std::string& name) {
  CARBON_ASSIGN(const View view, platform.view());
  return find_issuer(view, name);
}

Result<Page<IssuerPtr>> list_issuers(const Context& platform, const PageRequest& request) {
  CARBON_ASSIGN(const View view, as_manager(platform));
  Page<IssuerPtr> page(request);
  for (const auto& [name, issuer] : view.state().setup().issuers) {
    if (name > request.after) page.add(issuer, name);
  }
  return page;
}

Result<void> delete_issuer(const Context& platform, const std::string& name) {
  return platform.change([&](Change& change) -> Result<void> {
    CARBON_ASSIGN(const IssuerPtr issuer, find_issuer(change, name));
    const access::RoleTemplate& roles = change.state().setup().role_template;
    for (const auto* bindings : {&roles.principals, &roles.groups}) {
      for (const auto& [member, bound] : *bindings) {
        if (identity::issuer_of(member) == name) return not_empty("The role template still has {}", member);
      }
    }
    change.draft().put(Document::of(*issuer).removed());
    change.record({.type = "issuer.deleted", .object_id = name});
    return {};
  });
}

}  // namespace carbon::catalog
