#pragma once

#include "outbound/hosts.h"
#include "state/model.h"

namespace carbon::connections {

enum class Product : std::uint8_t { postgresql, mysql };
inline constexpr EnumNames<Product, 2> product_names{{"postgresql", "mysql"}};

enum class Tls : std::uint8_t { disable, prefer, require, verify_full };
inline constexpr EnumNames<Tls, 4> tls_names{{"disable", "prefer", "require", "verify-full"}};

/// The defaults here are for what a stored connection does not say. A new one starts from those of new_settings().
struct Settings {
  Product product = Product::postgresql;
  std::string host;  ///< in lower case; an IPv6 address without brackets
  std::int64_t port = 0;
  std::string database;
  std::string user;
  std::string sealed_password;
  Tls tls = Tls::prefer;
  std::string ca_certificate;  ///< PEM; if empty, the system's are trusted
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
  /// Without the password.
  json::Object to_json() const;
};

/// Reads all that a request says of a new connection, but for its name and password.
Result<Settings> new_settings(const json::Fields& fields);
/// Reads what can be changed later, but for the password. What is absent stays.
Result<void> parse_options(Settings& settings, const json::Fields& fields);

}  // namespace carbon::connections
