#include "connections/origin.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "outbound/http_client.h"

namespace carbon::connections {
namespace {

constexpr std::size_t max_catalog_bytes = 128 * mib;

bool could_be_name(const std::optional<std::string>& name) {
  return !name || (is_utf8(*name) && !name->contains('\0'));
}

bool has_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_ascii_alnum(text[at - 1])) && (end == text.size() || !is_ascii_alnum(text[end]))) return true;
  }
  return false;
}

std::string one_line(std::string_view message) { return printable(split(trim(message), '\n').front().substr(0, 1000)); }

}  // namespace

std::string Column::type_text() const {
  return type == Type::decimal ? fmt::format("decimal({},{})", precision, scale) : std::string(type_names[type]);
}

Failure cannot_reach(std::string_view connection) {
  return unavailable(
      "Cannot reach the database of the connection {0}; `carbon mirror refresh {0} --names-only` says why", connection);
}

Result<std::unique_ptr<Origin>> Origin::open(Login login) {
  const auto make = login.settings.product == Product::mysql ? make_mysql_origin : make_postgres_origin;
  std::unique_ptr<Origin> origin = make(std::move(login));
  const Login& given = origin->login_;
  const std::string& host = given.settings.host;
  // A host that is an address was judged when the connection was made.
  const auto addresses =
      outbound::is_ip_address(host) ? std::vector{host} : outbound::destinations_of(host, given.resolver);
  const Result<void> connected =
      addresses ? origin->connect(*addresses) : origin->unreachable(addresses.error().message);
  origin->is_connected_ = connected.has_value();
  if (connected) return origin;
  if (given.audience == Audience::manager) return Failure(connected.error());
  log::info(connected.error().message);
  return cannot_reach(given.name);
}

Result<std::vector<Listed>> Origin::tables(const std::optional<std::string>& schema,
                                           const std::optional<std::string>& name) {
  std::vector<Listed> found;
  if (!could_be_name(schema) || !could_be_name(name)) return found;
  CARBON_ASSIGN(const Rows rows, query(tables_sql(schema, name)));
  for (const auto& row : rows) {
    if (row.at(0) != schema.value_or(row[0]) || row.at(1) != name.value_or(row[1])) continue;
    found.push_back({row[0], row[1], row.at(2) == "1", row.at(3), row.at(4) == "1", row.at(5) == "1"});
  }
  return found;
}

Result<std::vector<Key>> Origin::keys_of(const Listed& table) {
  CARBON_ASSIGN(const Rows rows, query(keys_sql(table)));
  std::vector<Key> keys;
  for (const auto& row : rows) {
    if (keys.empty() || keys.back().name != row.at(0) || keys.back().kind != row.at(1))
      keys.push_back({row.at(0), row.at(1)});
    Key& key = keys.back();
    key.columns.push_back(row.at(2));
    if (key.kind != "foreign") continue;
    key.target = {row.at(3), row.at(4)};
    key.target_columns.push_back(row.at(5));
  }
  return keys;
}

Result<Origin::Rows> Origin::query(const std::string& sql) {
  Rows rows;
  std::size_t bytes = 0;
  CARBON_TRY(run(sql, [&](std::span<const Cell> cells) -> Result<void> {
    std::vector<std::string>& row = rows.emplace_back();
    for (const Cell& cell : cells) {
      const std::string_view text = cell.value_or("");
      row.push_back(is_utf8(text) && !text.contains('\0') ? std::string(text) : printable(text));
      bytes += text.size() + sizeof(std::string);
    }
    if (bytes > max_catalog_bytes)
      return unprocessable("The catalog of the connection {} has more than {} bytes", login_.name, max_catalog_bytes);
    return {};
  }));
  return rows;
}

Result<std::string> Origin::trusted_file() {
  const std::string& pem = login_.settings.ca_certificate;
  if (pem.empty()) return outbound::system_certificates().value_or("/dev/null");
  certificates_ = Descriptor(::memfd_create("certificates", MFD_CLOEXEC));
  CARBON_TRY(write_all(certificates_, pem, "the certificates"));
  return fmt::format("/proc/self/fd/{}", certificates_.get());
}

bool Origin::names_the_login(std::string_view text) const {
  const Settings& settings = login_.settings;
  const std::string lower = to_lower(text);
  return std::ranges::any_of(std::array{settings.host, std::to_string(settings.port), settings.user, settings.database},
                             [&](const std::string& part) { return has_word(lower, to_lower(part)); });
}

Failure Origin::unreachable(std::string_view reason) const {
  if (is_connected_ && names_the_login(reason)) return cannot_reach(login_.name);
  return unavailable("Cannot reach the database of the connection {}: {}", login_.name, one_line(reason));
}

Failure Origin::refusal(std::string_view reason, std::string_view code) const {
  if (is_connected_ && names_the_login(reason)) {
    return unprocessable("The database of the connection {} refused with its error {}; check what its user may read",
                         login_.name, printable(code));
  }
  return unprocessable("The database of the connection {} says: {}", login_.name, one_line(reason));
}

}  // namespace carbon::connections
