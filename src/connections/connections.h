#pragma once

#include "auth/context.h"
#include "connections/origin.h"
#include "connections/settings.h"

/// Connections to foreign databases. Nothing in this folder may use the mirror.
namespace carbon::connections {

struct ConnectionFields {
  json::Patch<Settings> settings;
  std::optional<std::string> password;
  std::optional<bool> inherit_grants;

  static json::About about() {
    return {
        .notes = {
            {"inherit_grants",
             "Whether grants on the tenant reach it. It starts as false; changing it needs CATALOG_MANAGE_ACCESS"}}};
  }
};

struct NewConnection {
  std::string name;
  ConnectionFields given;

  static json::About about() {
    return {.name = "NewConnection", .flat = "given", .required = "type host database user"};
  }
};

struct ConnectionUpdate {
  ConnectionFields given;

  static json::About about() {
    return {.name = "ConnectionUpdate",
            .flat = "given",
            .refused = {{"name type host port database",
                         "A connection's name, type, host, port and database cannot be changed, since its grants would "
                         "then open other data; make a new one"}}};
  }
};

/// Needs CONNECTION_MANAGE, and signs in at the origin first.
Result<catalog::ForeignPtr> create_connection(const catalog::Context& context, const NewConnection& request);

/// Needs CONNECTION_MANAGE. If the way of signing in changes, it is tried first.
Result<catalog::ForeignPtr> update_connection(const catalog::Context& context, const std::string& name,
                                              const ConnectionUpdate& request);

/// Those in which the caller holds anything.
Result<std::vector<catalog::ForeignPtr>> list_connections(const catalog::View& view);

/// Fails with forbidden unless its host is allowed now. It authorizes no caller.
Result<Origin::Login> login_for(catalog::Catalog& catalog, const catalog::Tenant& tenant,
                                const catalog::Foreign& connection, Audience audience = Audience::anyone);

}  // namespace carbon::connections
