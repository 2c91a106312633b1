#include "http/message.h"

#include <algorithm>

#include "base/codec.h"
#include "base/encoding.h"
#include "base/log.h"
#include "base/text.h"

namespace carbon::http {
namespace {

struct WireError {
  int status;
  std::string_view type;
};

WireError on_the_wire(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::bad_request: return {400, "BadRequestException"};
    case ErrorKind::illegal_argument: return {400, "IllegalArgumentException"};
    case ErrorKind::unauthenticated: return {401, "NotAuthorizedException"};
    case ErrorKind::forbidden: return {403, "ForbiddenException"};
    case ErrorKind::not_found: return {404, "NotFoundException"};
    case ErrorKind::no_such_tenant: return {404, "NoSuchWarehouseException"};
    case ErrorKind::no_such_namespace: return {404, "NoSuchNamespaceException"};
    case ErrorKind::no_such_table: return {404, "NoSuchTableException"};
    case ErrorKind::no_such_view: return {404, "NoSuchViewException"};
    case ErrorKind::no_such_plan: return {404, "NoSuchPlanIdException"};
    case ErrorKind::no_such_plan_task: return {404, "NoSuchPlanTaskException"};
    case ErrorKind::already_exists: return {409, "AlreadyExistsException"};
    case ErrorKind::not_empty: return {409, "NamespaceNotEmptyException"};
    case ErrorKind::commit_failed: return {409, "CommitFailedException"};
    case ErrorKind::canceled:
    case ErrorKind::gone: return {410, "GoneException"};
    case ErrorKind::too_large: return {413, "RequestTooLargeException"};
    case ErrorKind::unprocessable: return {422, "UnprocessableEntityException"};
    case ErrorKind::not_ready:
    case ErrorKind::unavailable: return {503, "ServiceUnavailableException"};
    case ErrorKind::outcome_unknown: return {500, "CommitStateUnknownException"};
    case ErrorKind::internal:
    case ErrorKind::would_block: break;
  }
  return {500, "InternalServerError"};
}

}  // namespace

std::optional<std::string_view> Request::header(std::string_view name) const {
  const auto found = std::ranges::find_if(headers, [&](const Header& h) { return equal_ignoring_case(h.name, name); });
  if (found == headers.end()) return std::nullopt;
  return found->value;
}

std::string_view Request::parameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters, name, &Header::name);
  return found == parameters.end() ? "" : found->value;
}

void Response::add_header(std::string_view name, std::string_view value) {
  headers.append(name).append(": ");
  std::ranges::remove_copy_if(value, std::back_inserter(headers), is_ascii_control);
  headers += "\r\n";
}

Response json_response(std::string body) {
  return {.headers = "Content-Type: application/json\r\n", .body = std::move(body)};
}

Response json_response(const json::Object& body) { return json_response(json::serialize(body)); }

Response busy_response() {
  Response response = error_response(503, "ServiceUnavailableException", "Too many requests are waiting; try again");
  response.add_header("Retry-After", "1");
  return response;
}

Response empty_response(int status) { return {.status = status}; }

Response error_response(int status, std::string_view type, std::string_view message) {
  // A message may quote input, which can be huge or not be UTF-8.
  constexpr std::size_t max_message_bytes = 4096;
  const ErrorBody body{{printable(message.substr(0, max_message_bytes)), std::string(type), status}};
  Response response = json_response(json::write_object(body));
  response.status = status;
  response.reason = message.substr(0, max_message_bytes);
  if (status == 401) response.add_header("WWW-Authenticate", "Bearer");
  return response;
}

Response error_response(const Error& error) {
  const auto [status, type] = on_the_wire(error.kind);
  Response response = error_response(status, type, error.message);
  if (error.kind == ErrorKind::not_ready) {
    response.add_header("Retry-After", "2");
  } else if (status >= 500) {
    log::error(error.message);
  }
  return response;
}

Result<Form> Form::parse(std::string_view text) {
  Form form;
  if (text.empty()) return form;
  for (const std::string_view field : split(text, '&')) {
    if (field.empty()) continue;
    const std::size_t equals = std::min(field.find('='), field.size());
    auto name = percent_decode(field.substr(0, equals), Plus::space);
    auto value = percent_decode(field.substr(std::min(equals + 1, field.size())), Plus::space);
    if (!name || !value) {
      return bad_request("The parameter \"{}\" has a % without two hex digits after it", field.substr(0, equals));
    }
    form.fields_.emplace_back(*std::move(name), *std::move(value));
  }
  return form;
}

std::optional<std::string_view> Form::get(std::string_view name) const {
  const auto found = std::ranges::find_if(fields_, [&](const auto& field) { return field.first == name; });
  if (found == fields_.end()) return std::nullopt;
  return found->second;
}

}  // namespace carbon::http
