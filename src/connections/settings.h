#pragma once

#include "base/message.h"
#include "outbound/hosts.h"
#include "state/model.h"

namespace carbon::connections {

enum class Product : std::uint8_t { postgresql, mysql };
inline constexpr EnumNames<Product, 2> product_names{{"postgresql", "mysql"}};
constexpr const auto& names_of(Product) { return product_names; }

/// Also takes `mariadb`.
Result<Product> parse_product(std::string_view text);
constexpr json::AboutEnum<Product> about_enum(Product) { return {.parse = parse_product}; }

enum class Tls : std::uint8_t { disable, prefer, require, verify_full };
inline constexpr EnumNames<Tls, 4> tls_names{{"disable", "prefer", "require", "verify-full"}};
constexpr const auto& names_of(Tls) { return tls_names; }

/// The defaults here are for what a stored connection does not say. A new one starts from those of new_settings().
struct Settings {
  Product product = Product::postgresql;
  std::string host;  ///< in lower case; an IPv6 address without brackets
  std::int64_t port = 0;
  std::string database;
  std::string user;
  std::string sealed_password;
  Tls tls = Tls::prefer;
  json::Text ca_certificate;  ///< PEM; if empty, the system's are trusted
  /// Whether a table's grants stop counting when its name comes to mean something else.
  bool suspend_grants = true;
  /// Whether a PostgreSQL table may be read although row-level security hides some of its rows.
  bool allow_row_security = true;
  /// Whether PostgreSQL's numeric without a precision is text, which holds all its values, and not a decimal.
  bool numeric_as_string = false;

  static Settings of(const catalog::Foreign& connection);
  std::string stored() const;
  /// In the form that allow-lists have.
  outbound::Address address() const;

  static json::About about() {
    return {.omitted = "sealed_password",
            .renamed = {{"product", "type"}},
            .notes = {{"ca_certificate", "PEM, for verify-full; empty for the system's"},
                      {"suspend_grants", "Whether a table's grants stop counting once its name means something else"},
                      {"allow_row_security",
                       "Whether a PostgreSQL table may be read although row-level security hides some of its rows"},
                      {"numeric_as_string",
                       "Whether PostgreSQL's numeric without a precision is read as text, and not as decimal(38,18)"}}};
  }
};

/// Those of a new connection, but for its password.
Result<Settings> new_settings(const json::Patch<Settings>& given);

/// Fails with bad_request unless what can be changed later is fit for use.
Result<void> check_options(const Settings& settings);

}  // namespace carbon::connections
