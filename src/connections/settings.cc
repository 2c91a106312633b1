#include "connections/settings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "outbound/destinations.h"

namespace carbon::connections {
namespace {

constexpr std::size_t max_text_bytes = 255;
constexpr std::size_t max_certificate_bytes = 256 * kib;

Result<void> check_text(std::string_view field, const std::string& text) {
  if (!text.empty() && text.size() <= max_text_bytes && printable(text) == text) return {};
  return bad_request("The field {} must be text of 1 to {} bytes", field, max_text_bytes);
}

/// The client libraries would take a path for a socket, and a comma for a list of hosts.
Result<std::string> host_in(std::string_view typed) {
  std::string host = to_lower(trim(typed));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto is_plain = [](char c) { return is_ascii_alnum(c) || c == '.' || c == '-' || c == '_'; };
  CARBON_TRY(check_text("host", host));
  if (std::ranges::all_of(host, is_plain) || outbound::is_ip_address(host)) return host;
  return bad_request("The host is a name or an address alone, as in db.example.com, with no port, path or scheme");
}

Result<Settings> parse_address(const json::Fields& fields) {
  Settings settings;
  CARBON_ASSIGN(const std::string type, fields.required<std::string>("type").transform(to_lower));
  const std::optional<Product> product = product_names.parse(type == "mariadb" ? "mysql" : type);
  if (!product) return bad_request("The type must be postgresql or mysql, not \"{}\"", type);
  settings.product = *product;
  CARBON_ASSIGN(settings.host, fields.required<std::string>("host").and_then(host_in));
  CARBON_ASSIGN(settings.port, fields.value_or<std::int64_t>("port", product == Product::mysql ? 3306 : 5432));
  if (settings.port < 1 || settings.port > UINT16_MAX) return bad_request("The port must be from 1 to {}", UINT16_MAX);
  CARBON_ASSIGN(settings.database, fields.required<std::string>("database"));
  CARBON_TRY(check_text("database", settings.database));
  return settings;
}

}  // namespace

Result<Settings> new_settings(const json::Fields& fields) {
  CARBON_ASSIGN(Settings settings, parse_address(fields));
  if (outbound::is_link_local_or_metadata(settings.host))
    return bad_request("{}", outbound::refused_destination(settings.host).error().message);
  settings.tls = outbound::is_loopback("http://" + settings.address().text()) ? Tls::prefer : Tls::verify_full;
  settings.allow_row_security = false;
  CARBON_TRY(parse_options(settings, fields));
  return settings;
}

Result<void> parse_options(Settings& settings, const json::Fields& fields) {
  std::string tls(tls_names[settings.tls]);
  CARBON_TRY(fields.update({{"user", &settings.user}, {"tls", &tls}, {"ca_certificate", &settings.ca_certificate}}));
  CARBON_TRY(check_text("user", settings.user));
  const std::optional<Tls> mode = tls_names.parse(to_lower(tls));
  if (!mode) return bad_request("tls must be one of {}, not \"{}\"", fmt::join(tls_names.names, ", "), tls);
  settings.tls = *mode;
  CARBON_ASSIGN(settings.suspend_grants, fields.value_or("suspend_grants", settings.suspend_grants));
  CARBON_ASSIGN(settings.allow_row_security, fields.value_or("allow_row_security", settings.allow_row_security));
  CARBON_ASSIGN(settings.numeric_as_string, fields.value_or("numeric_as_string", settings.numeric_as_string));
  settings.ca_certificate = std::string(without_bom(settings.ca_certificate));
  const std::string& pem = settings.ca_certificate;
  if (pem.empty()) return {};
  if (pem.size() > max_certificate_bytes || !pem.contains("-----BEGIN CERTIFICATE-----") ||
      pem.contains("PRIVATE KEY")) {
    return bad_request("ca_certificate must be certificates in PEM, with no key, of {} bytes at most",
                       max_certificate_bytes);
  }
  if (settings.tls != Tls::verify_full) return bad_request("A ca_certificate is used only when tls is verify-full");
  return {};
}

outbound::Address Settings::address() const {
  return {host.contains(':') ? concat("[", host, "]") : host, std::to_string(port)};
}

json::Object Settings::to_json() const {
  return {{"type", product_names[product]},
          {"host", host},
          {"port", port},
          {"database", database},
          {"user", user},
          {"tls", tls_names[tls]},
          {"ca_certificate", json::unless_empty(ca_certificate)},
          {"suspend_grants", suspend_grants},
          {"allow_row_security", allow_row_security},
          {"numeric_as_string", numeric_as_string}};
}

std::string Settings::stored() const {
  json::Object fields = to_json();
  fields["sealed_password"] = sealed_password;
  return json::serialize(fields);
}

Settings Settings::of(const catalog::Foreign& connection) {
  const json::Value stored = json::parse_stored(connection.settings).value();
  const json::Fields fields = json::Fields::of(stored, "a connection").value();
  Settings settings = parse_address(fields).value();
  parse_options(settings, fields).value();
  settings.sealed_password = stored.at("sealed_password").as_string();
  return settings;
}

}  // namespace carbon::connections
