#include "admin/upstream_settings.h"

#include "admin/tenants.h"
#include "base/text.h"

namespace carbon::catalog {

Result<Upstream> read_upstream(const json::Fields& fields, Upstream base, const identity::Keyring* keyring) {
  CARBON_TRY(
      fields.allow_only({"uri", "warehouse", "oauth_uri", "scope", "credential", "token", "mapped", "fronting"}));
  std::string credential;
  std::string token;
  CARBON_TRY(fields.update({{"uri", &base.uri},
                            {"warehouse", &base.warehouse},
                            {"oauth_uri", &base.oauth_uri},
                            {"scope", &base.scope},
                            {"credential", &credential},
                            {"token", &token}}));
  CARBON_ASSIGN(base.mapped, fields.value_or("mapped", base.mapped));
  CARBON_ASSIGN(base.fronting, fields.value_or("fronting", base.fronting));
  base.uri = std::string(without_trailing(base.uri, '/'));
  if (base.uri.empty()) return bad_request("The upstream needs its uri");
  if (base.uri.find_first_of("?#") != std::string::npos)
    return bad_request("The upstream's uri cannot have a query or a fragment");
  CARBON_TRY(outbound::address_of(base.uri));
  if (!base.oauth_uri.empty()) CARBON_TRY(outbound::address_of(base.oauth_uri));
  if (!credential.empty() && !token.empty()) return bad_request("The upstream takes a credential or a token, not both");
  if (printable(credential + token) != credential + token)
    return bad_request("The upstream's secret holds a control character");
  if (credential.empty() && token.empty()) return base;
  const auto sealed = [&](const std::string& secret) {
    return keyring != nullptr && !secret.empty() ? keyring->seal(secret) : secret;
  };
  base.credential = sealed(credential);
  base.token = sealed(token);
  return base;
}

json::Value to_json(const std::optional<Upstream>& upstream) {
  if (!upstream) return nullptr;
  return json::Object{{"uri", upstream->uri},
                      {"warehouse", json::unless_empty(upstream->warehouse)},
                      {"mapped", upstream->mapped},
                      {"fronting", upstream->fronting}};
}

Result<void> check_may_call_upstream(const Catalog& catalog, const Tenant& tenant) {
  if (!tenant.upstream) return {};
  for (const std::string& url : {tenant.upstream->uri, tenant.upstream->oauth_uri}) {
    if (url.empty()) continue;
    CARBON_ASSIGN(const outbound::Address address, outbound::address_of(url));
    CARBON_TRY(check_may_call(catalog, tenant, address));
  }
  return {};
}

}  // namespace carbon::catalog
