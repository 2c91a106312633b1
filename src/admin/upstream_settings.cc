#include "admin/upstream_settings.h"

#include "admin/tenants.h"
#include "base/text.h"

namespace carbon::catalog {

Result<Upstream> sealed_upstream(Upstream given, const identity::Keyring* keyring) {
  const std::string credential = given.credential;
  const std::string token = given.token;
  given.uri = std::string(without_trailing(given.uri, '/'));
  if (given.uri.empty()) return bad_request("The upstream needs its uri");
  if (given.uri.find_first_of("?#") != std::string::npos)
    return bad_request("The upstream's uri cannot have a query or a fragment");
  CARBON_TRY(outbound::address_of(given.uri));
  if (!given.oauth_uri.empty()) CARBON_TRY(outbound::address_of(given.oauth_uri));
  if (!credential.empty() && !token.empty()) return bad_request("The upstream takes a credential or a token, not both");
  if (printable(credential + token) != credential + token)
    return bad_request("The upstream's secret holds a control character");

  const auto sealed = [&](const std::string& secret) {
    return keyring != nullptr && !secret.empty() ? keyring->seal(secret) : secret;
  };
  given.credential = sealed(credential);
  given.token = sealed(token);
  return given;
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
