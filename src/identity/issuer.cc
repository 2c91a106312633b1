#include "identity/issuer.h"

#include <algorithm>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "identity/public_keys.h"
#include "identity/token_identity.h"

namespace carbon::identity {
namespace {

constexpr std::string_view service_mark = ".service";
constexpr std::int64_t max_seconds = 30LL * 24 * 3600;

}  // namespace

Result<void> check_issuer(const Issuer& issuer) {
  // `carbon:` starts the names of Carbon's own identities.
  if (!is_slug(issuer.name) || issuer.name == "carbon") {
    return bad_request("An issuer's name must be lower-case letters, digits, - and _, and not \"carbon\"");
  }
  if (issuer.url.empty()) return bad_request("An issuer needs its url, exactly as its tokens have it in iss");
  if (issuer.audiences.empty() || std::ranges::contains(issuer.audiences, "")) {
    return bad_request("An issuer needs audiences: without one, a token meant for any other service would do");
  }
  if (issuer.algorithms.empty()) return bad_request("An issuer needs at least one algorithm");
  for (const std::string& algorithm : issuer.algorithms) CARBON_TRY(check_algorithm(algorithm));
  if (issuer.principal_claim.empty()) return bad_request("An issuer needs a principal_claim");
  CARBON_TRY(check_service_claim(issuer));
  if (!issuer.service_test.empty() && issuer.service_claim.empty()) {
    return bad_request("A service_test needs a service_claim, to name the services that it finds");
  }
  if (issuer.service_test.starts_with('=') || issuer.service_test.ends_with('=')) {
    return bad_request("A service_test must be CLAIM or CLAIM=VALUE, not \"{}\"", issuer.service_test);
  }
  if (issuer.tenant_claim.empty() && !(issuer.role_claim.empty() && issuer.default_role.empty())) {
    return bad_request("role_claim and default_role are for placing people, which needs a tenant_claim");
  }
  if (!issuer.console_client_id.empty() && issuer.session_seconds == 0) {
    return bad_request("The console signs in for session_seconds, so with a console_client_id that cannot be 0");
  }
  if (issuer.keys_seconds < 1 || issuer.session_seconds < 0 ||
      std::max(issuer.keys_seconds, issuer.session_seconds) > max_seconds) {
    return bad_request("keys_seconds must be from 1, and session_seconds from 0, to {}", max_seconds);
  }
  return {};
}

std::string external_name(const Issuer& issuer, std::string_view value, bool is_service) {
  return fmt::format("{}{}:{}", issuer.name, is_service ? service_mark : "", value);
}

bool is_external(std::string_view name) { return name.contains(':'); }

bool is_external_service(std::string_view name) {
  return is_external(name) && name.substr(0, name.find(':')).ends_with(service_mark);
}

std::string_view issuer_of(std::string_view external_name) {
  return external_name.substr(0,
                              external_name.find(':') - (is_external_service(external_name) ? service_mark.size() : 0));
}

SubjectId external_id(std::string_view name) {
  return SubjectId::parse(to_hex(crypto::sha256(name).substr(0, sizeof(Uuid)))).value();
}

}  // namespace carbon::identity
