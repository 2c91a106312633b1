#include "api/iceberg/routes.h"
#include "base/text.h"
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
  if (response.status == 401) response.add_header("WWW-Authenticate", "Basic realm=\"carbon\"");
  return response;
}

Result<Caller> from_basic(catalog::Catalog& catalog, std::string_view encoded) {
  const std::string credential = from_base64(trim(encoded)).value_or("");
  const std::size_t colon = credential.find(':');
  if (colon == std::string::npos) return unauthenticated("The Basic credential is not base64 of id:secret");
  const std::string id = credential.substr(0, colon);
  const std::string secret = credential.substr(colon + 1);
  Result<Caller> caller = catalog::authenticate_client(catalog, id, secret);
  // OAuth says to form-encode both halves. Iceberg's Java client does not, and others do.
  const std::string decoded_id = percent_decode(id, Plus::space).value_or(id);
  const std::string decoded_secret = percent_decode(secret, Plus::space).value_or(secret);
  if (caller || (decoded_id == id && decoded_secret == secret)) return caller;
  return catalog::authenticate_client(catalog, decoded_id, decoded_secret);
}

/// Nothing if the request has no client credentials.
std::optional<Result<Caller>> from_client(catalog::Catalog& catalog, const http::Request& request,
                                          const http::Form& form) {
  constexpr std::string_view scheme = "Basic ";
  const std::string_view header = request.header("Authorization").value_or("");
  if (equal_ignoring_case(header.substr(0, scheme.size()), scheme)) {
    return from_basic(catalog, header.substr(scheme.size()));
  }
  const auto secret = form.get("client_secret");
  if (!secret) return std::nullopt;
  const auto id = form.get("client_id");
  if (!id) return unauthenticated("There is no client_id; write the credential as id:secret");
  return catalog::authenticate_client(catalog, *id, *secret);
}

http::Response token_for(catalog::Catalog& catalog, const Result<Caller>& caller, std::string_view action,
                         std::string_view refusal) {
  if (failed_with(caller, ErrorKind::unauthenticated)) return oauth_error(refusal, caller.error().message);
  if (!caller) return http::error_response(caller.error());
  return http::json_response(json::Object{{"access_token", catalog::issue_token(catalog, *caller, action)},
                                          {"token_type", "bearer"},
                                          {"expires_in", catalog.options.token_seconds},
                                          {"issued_token_type", access_token_type}});
}

http::Response answer(catalog::Catalog& catalog, const http::Request& request) {
  const Result<http::Form> form = http::Form::parse(trim(request.body));
  if (!form) return oauth_error("invalid_request", form.error().message);
  const std::optional<std::string_view> grant = form->get("grant_type");
  if (!grant) return oauth_error("invalid_request", "The body must be a form with a grant_type");
  const bool exchanges = grant == exchange_grant;
  if (!exchanges && grant != "client_credentials") {
    return oauth_error("unsupported_grant_type", fmt::format("Use client_credentials or {}", exchange_grant));
  }
  if (form->get("actor_token")) {
    return oauth_error("invalid_request", "A token cannot be exchanged for another caller's");
  }

  // With client credentials the subject token has no say, so it may have expired, as it has when Java sends them.
  const std::string_view action = exchanges ? "token.exchange" : "token.issue";
  if (const auto client = from_client(catalog, request, *form)) {
    return token_for(catalog, *client, action, "invalid_client");
  }
  if (!exchanges) return oauth_error("invalid_client", "Send client_id and client_secret, in the form or as Basic");
  const std::optional<std::string_view> subject = form->get("subject_token");
  if (!subject) return oauth_error("invalid_request", "An exchange needs a subject_token");
  return token_for(catalog, catalog::authenticate_token(catalog, *subject, catalog::Blocking::allowed), action,
                   "invalid_grant");
}

}  // namespace

void add_token_route(http::Router& router, const Service& service) {
  router.add("POST", std::string(base_path) + "/v1/oauth/tokens",
             [&service](const http::Request& request) -> http::Reply {
               const auto run = [&service, &request] {
                 http::Response response = answer(service.catalog, request);
                 response.add_header("Cache-Control", "no-store");
                 return response;
               };
               return http::Work{.lane = "tokens", .run = run, .max_body_bytes = max_form_bytes};
             });
}

}  // namespace carbon::api::iceberg_rest
