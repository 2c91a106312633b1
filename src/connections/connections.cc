#include "connections/connections.h"

#include <algorithm>

#include "admin/tenants.h"
#include "base/codec.h"
#include "base/text.h"

namespace carbon::connections {
namespace {

using access::Privilege;
using catalog::Foreign;
using catalog::ForeignPtr;

constexpr std::size_t max_connections = 100;
constexpr std::size_t max_password_bytes = 4 * kib;

Result<void> take_password(const catalog::Context& context, Settings& settings, const std::string& password) {
  if (password.size() > max_password_bytes || password.contains('\0')) {
    return bad_request("A password has at most {} bytes, and no NUL", max_password_bytes);
  }
  CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
  settings.sealed_password = keyring->seal(password);
  return {};
}

Result<void> try_out(const catalog::View& view, const Foreign& connection) {
  CARBON_ASSIGN(Origin::Login login,
                login_for(view.context().catalog(), *view.tenant(), connection, Audience::manager));
  const bool verifies = login.settings.tls == Tls::verify_full;
  const auto schemas = Origin::open(std::move(login)).and_then([](const auto& origin) { return origin->schemas(); });
  if (schemas) return {};
  const std::string& message = schemas.error().message;
  if (!verifies || !(message.contains("SSL") || message.contains("certificate"))) return bad_request("{}", message);
  return bad_request(
      "{}. Use the host name in the server's certificate, and give its authority's certificate with --ca-file "
      "(ca_certificate); or choose a mode that does not verify the server with --tls (tls)",
      without_trailing(message, '.'));
}

Result<void> check_name_is_free(const catalog::View& view, const std::string& name) {
  if (view.state().foreign_named({}, name)) return already_exists("The connection {} already exists", name);
  if (view.state().space_named({}, name) || name == view.context().tenant().env) {
    return already_exists("A namespace has the name {}, and SQL could not tell the two apart", name);
  }
  std::size_t count = 0;
  view.state().scan_foreign({}, "", [&](const ForeignPtr&) { return ++count > 0; });
  if (count >= max_connections) return bad_request("A tenant can have at most {} connections", max_connections);
  return {};
}

ForeignPtr store(catalog::Change& change, const Foreign& connection, std::string type) {
  json::Object detail = json::write_object(Settings::of(connection));
  // Auditors and webhooks read the ledger without CONNECTION_MANAGE.
  for (const char* field : {"host", "port", "database", "user", "ca_certificate"}) detail.erase(field);
  detail["inherit_grants"] = connection.inherits_grants;
  detail["on"] = json::Object{{"connection", connection.name}};
  change.record({.type = std::move(type), .object_id = connection.id_text(), .detail = std::move(detail)});
  return change.draft().put(connection);
}

}  // namespace

Result<ForeignPtr> create_connection(const catalog::Context& context, const NewConnection& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(view.require_on_tenant(Privilege::connection_manage));
  const auto& [name, given] = request;
  CARBON_TRY(catalog::check_name("connection", name, context.limits(), "./"));
  CARBON_TRY(catalog::check_unreserved(name));
  CARBON_TRY(check_name_is_free(view, name));
  CARBON_ASSIGN(Settings settings, new_settings(given.settings));
  CARBON_TRY(take_password(context, settings, given.password.value_or("")));
  Foreign connection{ObjectId::random(), {}, catalog::ForeignKind::connection, name, settings.stored()};
  connection.inherits_grants = given.inherit_grants.value_or(false);
  CARBON_TRY(try_out(view, connection));
  return context.change<ForeignPtr>([&](catalog::Change& change) -> Result<ForeignPtr> {
    CARBON_TRY(change.require_on_tenant(Privilege::connection_manage));
    if (connection.inherits_grants) CARBON_TRY(change.require_on_tenant(Privilege::catalog_manage_access));
    CARBON_TRY(check_name_is_free(change, name));
    return store(change, connection, "connection.created");
  });
}

Result<ForeignPtr> update_connection(const catalog::Context& context, const std::string& name,
                                     const ConnectionUpdate& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const ForeignPtr before, view.find_foreign({name}, Privilege::connection_manage));
  const auto& [changes, password, inherit_grants] = request.given;
  Settings settings = json::patched(Settings::of(*before), changes);
  CARBON_TRY(check_options(settings));
  if (password) CARBON_TRY(take_password(context, settings, *password));
  Foreign after = *before;
  after.settings = settings.stored();
  after.inherits_grants = inherit_grants.value_or(before->inherits_grants);
  if (password || changes.has("user") || changes.has("tls") || changes.has("ca_certificate"))
    CARBON_TRY(try_out(view, after));
  return context.change<ForeignPtr>([&](catalog::Change& change) -> Result<ForeignPtr> {
    CARBON_ASSIGN(const ForeignPtr now, change.find_foreign({name}, Privilege::connection_manage));
    if (*now != *before) return commit_failed("The connection {} has just been changed; look again", name);
    // Both decide which grants count.
    if (settings.suspend_grants != Settings::of(*now).suspend_grants || after.inherits_grants != now->inherits_grants)
      CARBON_TRY(change.require(now->target(), Privilege::catalog_manage_access));
    return after == *now ? now : store(change, after, "connection.updated");
  });
}

Result<std::vector<ForeignPtr>> list_connections(const catalog::View& view) {
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  std::vector<ForeignPtr> shown;
  view.state().scan_foreign({}, "", [&](const ForeignPtr& connection) {
    if (view.decide(connection->target()).visible) shown.push_back(connection);
    return true;
  });
  return shown;
}

Result<Origin::Login> login_for(catalog::Catalog& catalog, const catalog::Tenant& tenant, const Foreign& connection,
                                Audience audience) {
  Origin::Login login{.name = connection.name, .settings = Settings::of(connection), .audience = audience};
  if (const Result<void> allowed = catalog::check_may_call(catalog, tenant, login.settings.address()); !allowed) {
    if (audience == Audience::manager) return Failure(allowed.error());
    return forbidden("Carbon may not call the host of the connection {}: an operator has to allow it", connection.name);
  }
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog.states.latest({}));
  CARBON_ASSIGN(const identity::KeyringPtr keyring,
                catalog.keyrings.open(platform->setup().keyring, Blocking::allowed));
  CARBON_ASSIGN(login.password, keyring->unseal(login.settings.sealed_password));
  return login;
}

}  // namespace carbon::connections
