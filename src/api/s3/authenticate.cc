#include "api/s3/authenticate.h"

#include <algorithm>
#include <cstdlib>

#include "base/clock.h"
#include "base/encoding.h"
#include "base/text.h"

namespace carbon::api::s3 {
namespace {

constexpr std::int64_t max_skew_minutes = 15;

Outcome<void> check_signed_headers(const http::Request& request, const Authorization& authorization) {
  const auto is_signed = [&](std::string_view name) {
    return std::ranges::binary_search(authorization.signed_headers, name);
  };
  if (!is_signed("host")) return access_denied("The header host must be signed");
  if (!request.header("x-amz-content-sha256")) return invalid_request("The header x-amz-content-sha256 is missing");
  for (const http::Header& header : request.headers) {
    const std::string name = to_lower(header.name);
    // The payload's hash has a line of its own in what is signed.
    if (name.starts_with("x-amz-") && name != "x-amz-content-sha256" && !is_signed(name)) {
      return access_denied("The header {} must be signed", name);
    }
  }
  return {};
}

Outcome<void> check_date(std::string_view amz_date, const Authorization& authorization, std::int64_t now_ms) {
  const std::optional<std::int64_t> signed_at_ms = parse_amz_date(amz_date);
  if (!signed_at_ms) return access_denied("The header x-amz-date must hold a time such as 20300131T235959Z");
  if (!authorization.scope.starts_with(amz_date.substr(0, 8))) {
    return authorization_malformed("The day in Credential is not that of x-amz-date");
  }
  if (std::abs(*signed_at_ms - now_ms) > max_skew_minutes * 60'000) {
    return time_too_skewed("The request's time is more than {} minutes from the server's, {}", max_skew_minutes,
                           iso_time(now_ms));
  }
  return {};
}

}  // namespace

Outcome<Client> authenticate(const http::Request& request, const storage::BuiltinStore& store, std::int64_t now_ms) {
  CARBON_S3_ASSIGN(const Authorization authorization,
                   parse_authorization(request.header("Authorization").value_or("")));
  const std::optional<std::string_view> token = request.header("x-amz-security-token");
  if (!token) {
    return access_denied("The built-in store takes only keys vended by the catalog, with their session token");
  }
  std::optional<storage::TemporaryKey> key = store.find_key(*token);
  if (!key) return invalid_argument("The session token is malformed, or is not from this store");
  if (authorization.access_key_id != key->credentials.access_key_id) {
    return invalid_access_key_id("The access key id is not the one that was vended with the session token");
  }
  CARBON_S3_TRY(check_alive(key->credentials.expires_at_ms, now_ms));
  const std::string_view amz_date = request.header("x-amz-date").value_or("");
  CARBON_S3_TRY(check_signed_headers(request, authorization));
  CARBON_S3_TRY(check_date(amz_date, authorization, now_ms));

  CARBON_ASSIGN(http::Form query, http::Form::parse(request.query));
  SignatureChain signatures(key->credentials.secret_access_key, amz_date, authorization.scope);
  const auto signed_with = [&](std::string_view path) {
    return signatures.accept_request(canonical_request(request, path, query, authorization.signed_headers),
                                     authorization.signature);
  };
  // Most clients sign the path as they send it. The AWS SDK for C++ sends `=` and the like bare, and signs them
  // escaped.
  if (!signed_with(request.path)) {
    const std::optional<std::string> decoded = percent_decode(request.path, Plus::literal);
    if (!decoded || !signed_with(percent_encode(*decoded, "/"))) {
      return signature_mismatch(
          "The signature does not match the request; check the secret key, and that no proxy "
          "changes the host or the path");
    }
  }
  return Client{.scope = std::move(key->scope),
                .signatures = std::move(signatures),
                .query = std::move(query),
                .expires_at_ms = key->credentials.expires_at_ms};
}

Outcome<void> check_alive(std::int64_t expires_at_ms, std::int64_t now_ms) {
  if (now_ms < expires_at_ms) return {};
  return signature_mismatch("The key expired at {}; load the table again for a new one", iso_time(expires_at_ms));
}

Outcome<void> authorize(const storage::KeyScope& scope, storage::Access access, std::string_view key) {
  if (!scope.covers(key)) {
    return access_denied("This storage key opens only {}, and \"{}\" is outside", join(scope.prefixes, " and "), key);
  }
  if (access == storage::Access::write && scope.access != access) return access_denied("This storage key is read-only");
  return {};
}

}  // namespace carbon::api::s3
