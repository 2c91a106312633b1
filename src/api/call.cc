#include "api/call.h"

#include "base/codec.h"
#include "base/text.h"

namespace carbon::api {
namespace {

Result<std::string> url_by_host(const http::Request& request) {
  const std::string_view host = request.header("Host").value_or("");
  const auto fits = [](char c) { return is_ascii_alnum(c) || std::string_view("-._:[]").contains(c); };
  if (host.empty() || !std::ranges::all_of(host, fits)) return bad_request("The Host header is missing or invalid");
  return fmt::format("{}://{}", request.secure ? "https" : "http", host);
}

}  // namespace

Result<const json::Value*> Call::body() {
  if (!body_) {
    const std::string_view text = request.body;
    CARBON_ASSIGN(body_, json::parse(text.empty() ? "{}" : text, context.limits().max_json_depth));
  }
  return &*body_;
}

Result<json::Fields> Call::fields() {
  CARBON_ASSIGN(const json::Value* value, body());
  return json::Fields::of(*value, "the request");
}

Result<std::string> Call::parameter(std::string_view name, Plus plus) const {
  std::optional<std::string> text = percent_decode(request.parameter(name), plus);
  if (!text) return bad_request("The path has a % without two hex digits after it: {}", request.parameter(name));
  return *std::move(text);
}

Result<std::optional<std::string>> Call::query(std::string_view name) const {
  CARBON_ASSIGN(const http::Form form, http::Form::parse(request.query));
  return std::optional<std::string>(form.get(name));
}

Result<std::int64_t> Call::query_number(std::string_view name, std::int64_t fallback, std::int64_t least,
                                        std::int64_t most) const {
  CARBON_ASSIGN(const auto text, query(name));
  if (!text || text->empty()) return fallback;
  const std::optional<std::int64_t> number = parse_integer(*text);
  if (!number || *number < least || *number > most) {
    return bad_request("The parameter {} must be a whole number from {} to {}, not \"{}\"", name, least, most, *text);
  }
  return *number;
}

Result<std::string> Call::base_url() const {
  // An engine keeps to the address that it was given.
  return context.caller().engine ? url_by_host(request) : base_url_of(service, request);
}

Result<std::string> base_url_of(const Service& service, const http::Request& request) {
  return service.public_url.empty() ? url_by_host(request) : service.public_url;
}

json::Value cursor_text(const std::optional<std::string>& cursor) {
  return json::write(json::Nullable<json::Cursor>(cursor));
}

catalog::Path split_namespace(std::string_view text) {
  if (text.empty()) return {};
  const std::vector<std::string_view> levels = split(text, '\x1F');
  return {levels.begin(), levels.end()};
}

Result<void> check_is_engine(const Call& call) {
  if (call.context.caller().engine) return {};
  return forbidden("This route is for Carbon's engines; send SQL to the statement API");
}

}  // namespace carbon::api
