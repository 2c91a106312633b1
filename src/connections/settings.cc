#include "connections/settings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/codec.h"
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

}  // namespace

Result<Product> parse_product(std::string_view text) {
  const std::string type = to_lower(text);
  if (const std::optional<Product> product = product_names.parse(type == "mariadb" ? "mysql" : type)) return *product;
  return bad_request("The type must be postgresql or mysql, not \"{}\"", type);
}

Result<Settings> new_settings(const json::Patch<Settings>& given) {
  Settings settings = json::patched({.allow_row_security = false}, given);
  CARBON_ASSIGN(settings.host, host_in(settings.host));
  if (!given.has("port")) settings.port = settings.product == Product::mysql ? 3306 : 5432;
  if (settings.port < 1 || settings.port > UINT16_MAX) return bad_request("The port must be from 1 to {}", UINT16_MAX);
  CARBON_TRY(check_text("database", settings.database));
  if (outbound::is_link_local_or_metadata(settings.host))
    return bad_request("{}", outbound::refused_destination(settings.host).error().message);
  if (!given.has("tls"))
    settings.tls = outbound::is_loopback("http://" + settings.address().text()) ? Tls::prefer : Tls::verify_full;
  CARBON_TRY(check_options(settings));
  return settings;
}

Result<void> check_options(const Settings& settings) {
  CARBON_TRY(check_text("user", settings.user));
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

std::string Settings::stored() const {
  json::Object fields = json::write_object(*this);
  fields["sealed_password"] = sealed_password;
  return json::serialize(fields);
}

Settings Settings::of(const catalog::Foreign& connection) {
  const json::Value stored = json::parse_stored(connection.settings).value();
  auto settings = json::read_stored<Settings>(stored);
  settings.sealed_password = stored.at("sealed_password").as_string();
  return settings;
}

}  // namespace carbon::connections
