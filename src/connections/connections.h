#pragma once

#include "auth/context.h"
#include "connections/origin.h"

/// Connections to foreign databases. Nothing in this folder may use the mirror.
namespace carbon::connections {

/// These two need CONNECTION_MANAGE, and sign in at the origin before they store anything that bears on that.
Result<catalog::ForeignPtr> create_connection(const catalog::Context& context, const json::Fields& request);
Result<catalog::ForeignPtr> update_connection(const catalog::Context& context, const std::string& name,
                                              const json::Fields& request);

/// Those in which the caller holds anything.
Result<std::vector<catalog::ForeignPtr>> list_connections(const catalog::View& view);
/// Where it leads and as whom is only for those who manage connections.
json::Object to_json(const catalog::View& view, const catalog::Foreign& connection);

/// Fails with forbidden unless its host is allowed now. It authorizes no caller.
Result<Origin::Login> login_for(catalog::Catalog& catalog, const catalog::Tenant& tenant,
                                const catalog::Foreign& connection, Audience audience = Audience::anyone);

}  // namespace carbon::connections
