#include "api/iceberg/routes.h"
#include "auth/acting.h"
#include "auth/authentication.h"
#include "auth/logins.h"
#include "auth/sessions.h"
#include "base/jwt.h"
#include "base/text.h"

namespace carbon::api::iceberg_rest {
namespace {
namespace token_handlers {

using identity::Caller;

constexpr std::string_view exchange_grant = "urn:ietf:params:oauth:grant-type:token-exchange";
constexpr std::string_view access_token_type = "urn:ietf:params:oauth:token-type:access_token";
/// Strangers reach these routes, so they take much less than the others.
constexpr std::size_t max_form_bytes = 64 * kib;

/// OAuth's flat shape, not Iceberg's envelope.
http::Response oauth_error(std::string_view code, std::string_view description) {
  http::Response response =
      http::json_response(json::Object{{"error", code}, {"error_description", printable(description.substr(0, 1024))}});
  response.status = code == "invalid_client" ? 401 : 400;
  response.reason = description;
  if (response.status == 401) response.add_header("WWW-Authenticate", "Basic realm=\"carbon\"");
  return response;
}

struct Credential {
  std::string id;
  std::string secret;
};

/// One request for a token.
class TokenRequest {
 public:
  TokenRequest(catalog::Catalog& catalog, const http::Request& request, const http::Form& form)
      : catalog_(catalog), request_(request), form_(form) {}

  http::Response answer() {
    const std::optional<std::string_view> grant = form_.get("grant_type");
    if (!grant) return oauth_error("invalid_request", "The body must be a form with a grant_type");
    if (grant == "refresh_token") return refresh();
    const bool exchanges = grant == exchange_grant;
    if (!exchanges && grant != "client_credentials") {
      return oauth_error("unsupported_grant_type",
                         fmt::format("Use client_credentials, refresh_token or {}", exchange_grant));
    }
    const auto subject = form_.get("subject_token");
    const auto actor = form_.get("actor_token");
    const auto named = form_.get("requested_subject");
    if ((actor || named) && (!exchanges || (actor && (named || !subject)))) {
      return oauth_error("invalid_request",
                         "To act for someone, make an exchange with a requested_subject, or with an "
                         "actor_token and their subject_token");
    }
    if (actor) {
      return token_for(from_token(*actor).and_then([&](const Caller& service) -> Result<Caller> {
        CARBON_ASSIGN(const Caller person, from_token(*subject));
        return catalog::act_for(catalog_, service, person, warehouse());
      }),
                       "token.act-as");
    }

    // With client credentials the subject token proves nothing, so it may have expired, as it has when Java sends them.
    Result<Caller> caller = Caller();
    if (const std::vector<Credential> readings = credentials(); !readings.empty()) {
      const std::string& id = readings.back().id;
      // Not one that could be a secret in the wrong field.
      if (id.contains('.') || id.size() < 16)
        request_.trace.principal = id.substr(0, catalog_.options.limits.max_name_bytes);
      if (const auto wait_s = catalog_.login_limit.wait_s(request_.peer, id, catalog_.clock.now_ms()))
        return too_many(wait_s);
      caller = from_client(readings);
      if (failed_with(caller, ErrorKind::unauthenticated)) {
        catalog_.login_limit.count_failure(request_.peer, id, catalog_.clock.now_ms());
        return oauth_error("invalid_client", caller.error().message);
      }
      if (caller && !exchanges && form_.get("access_type") == "offline") return log_in(*caller);
      if (caller && exchanges && subject) caller = in_session_of(*subject, *caller);
    } else if (!exchanges) {
      return oauth_error("invalid_client", "Send client_id and client_secret, in the form or as Basic");
    } else if (!subject) {
      return oauth_error("invalid_request", "An exchange needs a subject_token");
    } else {
      caller = from_token(*subject);
    }
    if (!named || !caller) return token_for(caller, exchanges ? "token.exchange" : "token.issue");
    return token_for(catalog::act_for(catalog_, *caller, std::string(*named), warehouse()), "token.act-as");
  }

 private:
  http::Response log_in(Caller client) const {
    const Result<std::string> refresh_token = catalog::create_login(catalog_, client);
    if (!refresh_token) return http::error_response(refresh_token.error());
    return token_for(client, "token.issue", *refresh_token);
  }

  http::Response refresh() const {
    const auto token = form_.get("refresh_token");
    if (!token) return oauth_error("invalid_request", "This grant needs a refresh_token");
    return token_for(catalog::authenticate_login(catalog_, *token, request_.arrived), "token.issue");
  }

  /// An exchange of the client's own living token is a renewal, and must end with it.
  Result<Caller> in_session_of(std::string_view token, const Caller& client) const {
    if (!has_hs256_header(token)) return client;
    Result<Caller> holder = from_token(token);
    if (holder ? holder->id() != client.id() : failed_with(holder, ErrorKind::unauthenticated)) return client;
    return holder;
  }

  std::string_view warehouse() const { return form_.get("warehouse").value_or(""); }

  /// The ways in which the client credentials can be read; none if there are none.
  std::vector<Credential> credentials() const {
    constexpr std::string_view scheme = "Basic ";
    const std::string_view header = request_.header("Authorization").value_or("");
    if (!equal_ignoring_case(header.substr(0, scheme.size()), scheme)) {
      const auto secret = form_.get("client_secret");
      if (!secret) return {};
      return {{std::string(form_.get("client_id").value_or("")), std::string(*secret)}};
    }
    const std::string text = from_base64(trim(header.substr(scheme.size()))).value_or("");
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos) return {{}};
    // OAuth says to form-encode both halves. Iceberg's Java client does not, and others do.
    const Credential raw{text.substr(0, colon), text.substr(colon + 1)};
    return {raw,
            {percent_decode(raw.id, Plus::space).value_or(raw.id),
             percent_decode(raw.secret, Plus::space).value_or(raw.secret)}};
  }

  Result<Caller> from_client(std::span<const Credential> readings) const {
    const auto& [id, secret] = readings.front();
    if (id.empty() && !form_.get("client_id")) {
      return unauthenticated("There is no client_id; write the credential as id:secret");
    }
    Result<Caller> caller = catalog::authenticate_client(catalog_, id, secret, request_.arrived);
    const bool read_again = failed_with(caller, ErrorKind::unauthenticated) && readings.size() > 1 &&
                            (readings[1].id != id || readings[1].secret != secret);
    return read_again ? from_client(readings.subspan(1)) : caller;
  }

  Result<Caller> from_token(std::string_view token) const {
    return catalog::authenticate_token(catalog_, token, request_.arrived, Blocking::allowed);
  }

  http::Response too_many(std::int64_t wait_s) const {
    http::Response response =
        oauth_error("invalid_client",
                    fmt::format("Too many failed logins: the limit max_failed_logins is {} in a minute. Wait {} s",
                                catalog_.options.max_failed_logins, wait_s));
    response.status = 429;
    response.add_header("Retry-After", std::to_string(wait_s));
    return response;
  }

  http::Response token_for(const Result<Caller>& caller, std::string_view action,
                           std::string_view refresh_token = "") const {
    if (caller) request_.trace.principal = caller->name;
    const auto issued =
        caller.and_then([&](const Caller& known) { return catalog::issue_token(catalog_, known, action); });
    if (issued) {
      json::Object body{{"access_token", issued->token},
                        {"token_type", "bearer"},
                        {"expires_in", issued->lifetime_s},
                        {"issued_token_type", access_token_type}};
      if (!refresh_token.empty()) body["refresh_token"] = refresh_token;
      return http::json_response(body);
    }
    const auto& [kind, message, cause] = issued.error();
    switch (kind) {
      case ErrorKind::forbidden: return oauth_error("unauthorized_client", message);
      case ErrorKind::bad_request: return oauth_error("invalid_request", message);
      case ErrorKind::unauthenticated:
      case ErrorKind::not_found:
      case ErrorKind::no_such_tenant: return oauth_error("invalid_grant", message);
      default: return http::error_response(issued.error());
    }
  }

  catalog::Catalog& catalog_;
  const http::Request& request_;
  const http::Form& form_;
};

http::Response issue(catalog::Catalog& catalog, const http::Request& request, const http::Form& form) {
  return TokenRequest(catalog, request, form).answer();
}

/// RFC 7009. Whoever has a token may end it, so no other credentials are looked at. One that is not valid is no error.
http::Response revoke(catalog::Catalog& catalog, const http::Request& request, const http::Form& form) {
  const std::string_view token = trim(form.get("token").value_or(""));
  if (token.empty()) return oauth_error("invalid_request", "The body must be a form with the token to revoke");
  const Result<std::string> principal = catalog::revoke_token(catalog, token, request.arrived);
  if (failed_with(principal, ErrorKind::too_large)) {
    http::Response response = oauth_error("temporarily_unavailable", principal.error().message);
    response.status = 429;
    return response;
  }
  // The RFC's answer for "take it as not revoked, and try again".
  if (failed_with(principal, ErrorKind::outcome_unknown)) {
    return http::error_response({ErrorKind::unavailable, principal.error().message});
  }
  if (!principal) return http::error_response(principal.error());
  request.trace.principal = *principal;
  return http::json_response(json::Object());
}

}  // namespace token_handlers
}  // namespace

void add_token_routes(http::Router& router, const Service& service) {
  using namespace token_handlers;
  const auto add = [&](std::string_view path, std::string_view action, auto* answer) {
    router.add(
        "POST", concat(base_path, path), [&service, action, answer](const http::Request& request) -> http::Reply {
          request.trace.action = action;
          const auto run = [&service, &request, answer] {
            const Result<http::Form> form = http::Form::parse(trim(request.body));
            http::Response response =
                form ? answer(service.catalog, request, *form) : oauth_error("invalid_request", form.error().message);
            response.add_header("Cache-Control", "no-store");
            return response;
          };
          return http::Work{.lane = "tokens", .run = run, .max_body_bytes = max_form_bytes};
        });
  };
  add("/v1/oauth/tokens", "token", issue);
  add("/v1/oauth/revoke", "token.revoke", revoke);
}

}  // namespace carbon::api::iceberg_rest
