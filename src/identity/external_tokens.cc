#include "identity/external_tokens.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "identity/token_identity.h"
#include "identity/tokens.h"

namespace carbon::identity {
namespace {

using namespace std::chrono_literals;

/// Anyone can send a token with an unknown key, so only this many fetches are made in each window.
constexpr int fetches_per_window = 5;
constexpr auto fetch_window = 5s;
/// How long keys go on being used, past their time, while the provider cannot be reached.
constexpr auto grace = 1h;
constexpr std::int64_t clock_skew_ms = 60'000;

std::optional<std::int64_t> time_ms_in(const json::Object& claims, std::string_view name) {
  const json::Value* value = claims.if_contains(name);
  if (value == nullptr || !value->is_number()) return std::nullopt;
  return static_cast<std::int64_t>(std::clamp(value->to_number<double>(), 0.0, 1e12) * 1000);
}

bool has_audience(const Issuer& issuer, const json::Value* audience) {
  if (audience == nullptr) return false;
  if (const json::Array* list = audience->if_array()) {
    return std::ranges::any_of(*list, [&](const json::Value& one) { return has_audience(issuer, &one); });
  }
  return audience->is_string() && std::ranges::contains(issuer.audiences, std::string_view(audience->get_string()));
}

Result<Claims> check_claims(const Issuer& issuer, const UnverifiedJwt& token, std::int64_t now_ms) {
  const json::Object& claims = token.claims.get_object();
  if (!has_audience(issuer, claims.if_contains("aud"))) {
    return unauthenticated("The token's audience is not {}", join(issuer.audiences, " or "));
  }
  const std::optional<std::int64_t> expires_ms = time_ms_in(claims, "exp");
  if (!expires_ms) return unauthenticated("The token has no expiry");
  if (time_ms_in(claims, "nbf") > now_ms + clock_skew_ms) return unauthenticated("The token is not valid yet");
  CARBON_ASSIGN(Identity who, identity_from(issuer, claims));
  // Without the signature, since anyone can write a valid one in another way.
  const Session session{session_id_of(token.signed_text),
                        std::max(((*expires_ms - now_ms) / 1000) + 1, issuer.session_seconds)};
  return Claims{.who = std::move(who), .expires_ms = *expires_ms, .session = session};
}

}  // namespace

/// One version of an issuer, and its keys.
class ExternalTokens::Provider {
 public:
  explicit Provider(IssuerPtr of) : issuer(std::move(of)) {}

  const IssuerPtr issuer;

  /// Null if they are due to be fetched.
  KeysPtr fresh_keys() {
    const std::scoped_lock lock(mutex_);
    return this_instant() < due_ ? keys_ : nullptr;
  }

  /// Fetches them, unless they are newer than `since` or too many fetches have been made.
  Result<KeysPtr> keys_since(Instant since) {
    const std::unique_lock only_fetcher(fetching_, fetch_window);
    if (only_fetcher && tried_ < since && take_turn()) fetch();
    const std::scoped_lock lock(mutex_);
    if (keys_ && this_instant() < usable_until_) return keys_;
    return unavailable("The keys of the issuer {} cannot be fetched. {}", issuer->name, failure_);
  }

 private:
  bool take_turn() {
    if (this_instant() >= window_end_) {
      window_end_ = this_instant() + fetch_window;
      fetches_ = 0;
    }
    return ++fetches_ <= fetches_per_window;
  }

  void fetch() {
    tried_ = this_instant();
    Result<PublicKeys> fetched = PublicKeys::fetch(issuer->url, issuer->jwks_uri);
    const std::scoped_lock lock(mutex_);
    if (fetched) {
      keys_ = std::make_shared<const PublicKeys>(*std::move(fetched));
      due_ = tried_ + std::chrono::seconds(issuer->keys_seconds);
      usable_until_ = due_ + grace;
      return;
    }
    failure_ = fetched.error().message;
    log::error(fmt::format("The keys of the issuer {} cannot be fetched. {}", issuer->name, failure_));
    tried_ = this_instant();  // so that those who waited do not each try again
    due_ = std::max(due_, std::min(tried_ + (6 * fetch_window), usable_until_));
  }

  std::timed_mutex fetching_;  ///< guards the next three
  Instant tried_;
  Instant window_end_;
  int fetches_ = 0;

  std::mutex mutex_;
  KeysPtr keys_;
  Instant due_;
  Instant usable_until_;
  std::string failure_;
};

std::shared_ptr<ExternalTokens::Provider> ExternalTokens::provider_of(const IssuerPtr& issuer) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Provider>& provider = providers_[issuer->name];
  if (!provider || provider->issuer->version != issuer->version) provider = std::make_shared<Provider>(issuer);
  return provider;
}

Result<Claims> ExternalTokens::read(std::string_view token, const Issuers& issuers, Blocking blocking) {
  if (const auto known = verified_.find(token); known && known->provider->fresh_keys() == known->keys) {
    const Issuer& then = *known->provider->issuer;
    if (const auto now = issuers.find(then.name); now != issuers.end() && now->second->version == then.version) {
      return known->claims;
    }
  }
  const Instant asked = this_instant();
  const std::optional<UnverifiedJwt> jwt = decode_jwt(token);
  const json::Value* url = jwt ? jwt->claims.get_object().if_contains("iss") : nullptr;
  const auto found = std::ranges::find_if(
      issuers, [&](const auto& named) { return url != nullptr && *url == json::Value(named.second->url); });
  if (found == issuers.end()) {
    return unauthenticated("The token is not one that this server issued, nor from an issuer that it knows{}",
                           url != nullptr ? ": " + json::serialize(*url) : "");
  }
  const Issuer& issuer = *found->second;
  const json::Fields header = json::Fields::of(jwt->header, "the header").value();
  const std::string algorithm = header.required<std::string>("alg").value_or("");
  if (!std::ranges::contains(issuer.algorithms, algorithm)) {
    return unauthenticated("The token is not signed with {}", join(issuer.algorithms, " or "));
  }
  if (header.find("crit") != nullptr) return unauthenticated("The token has critical headers, which Carbon lacks");
  if (blocking == Blocking::never) return would_block("the token has to be verified");

  const std::shared_ptr<Provider> provider = provider_of(found->second);
  KeysPtr keys = provider->fresh_keys();
  if (!keys || !keys->have_signed(*jwt, algorithm)) {
    CARBON_ASSIGN(keys, provider->keys_since(asked));
    if (!keys->have_signed(*jwt, algorithm))
      return unauthenticated("The token is not signed by a key of {}", issuer.url);
  }
  CARBON_ASSIGN(Claims claims, check_claims(issuer, *jwt, clock_.now_ms()));
  verified_.put(token, std::make_shared<const Verified>(claims, provider, keys), token.size());
  return claims;
}

}  // namespace carbon::identity
