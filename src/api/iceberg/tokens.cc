#include "api/iceberg/routes.h"
#include "base/text.h"
#include "catalog/acting.h"
#include "catalog/authentication.h"

namespace carbon::api::iceberg_rest {
namespace {

using identity::Caller;

constexpr std::string_view exchange_grant = "urn:ietf:params:oauth:grant-type:token-exchange";
constexpr std::string_view access_token_type = "urn:ietf:params:oauth:token-type:access_token";
/// Strangers reach this route, so it takes much less than the others.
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
    const bool exchanges = grant == exchange_grant;
    if (!exchanges && grant != "client_credentials") {
      return oauth_error("unsupported_grant_type", fmt::format("Use client_credentials or {}", exchange_grant));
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

    // With client credentials the subject token has no say, so it may have expired, as it has when Java sends them.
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

  http::Response token_for(const Result<Caller>& caller, std::string_view action) const {
    if (caller) request_.trace.principal = caller->name;
    const auto issued =
        caller.and_then([&](const Caller& known) { return catalog::issue_token(catalog_, known, action); });
    if (issued) {
      return http::json_response(json::Object{{"access_token", issued->token},
                                              {"token_type", "bearer"},
                                              {"expires_in", issued->lifetime_s},
                                              {"issued_token_type", access_token_type}});
    }
    const auto& [kind, message] = issued.error();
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

http::Response answer(catalog::Catalog& catalog, const http::Request& request) {
  const Result<http::Form> form = http::Form::parse(trim(request.body));
  return form ? TokenRequest(catalog, request, *form).answer() : oauth_error("invalid_request", form.error().message);
}

}  // namespace

void add_token_route(http::Router& router, const Service& service) {
  router.add("POST", std::string(base_path) + "/v1/oauth/tokens",
             [&service](const http::Request& request) -> http::Reply {
               request.trace.action = "token";
               const auto run = [&service, &request] {
                 http::Response response = answer(service.catalog, request);
                 response.add_header("Cache-Control", "no-store");
                 return response;
               };
               return http::Work{.lane = "tokens", .run = run, .max_body_bytes = max_form_bytes};
             });
}

}  // namespace carbon::api::iceberg_rest
