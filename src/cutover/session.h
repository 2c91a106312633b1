#pragma once

#include "cutover/remote.h"
#include "tables/authority.h"

namespace carbon::cutover {

using catalog::Change;
using catalog::Context;
using catalog::Table;
using catalog::TablePtr;
using catalog::View;
using Edit = catalog::Authority::Edit;

/// How often something is tried again that lost a race for a row.
inline constexpr int max_races = 20;

/// A request in a tenant that has an upstream.
struct Session {
  const Context& context;
  std::shared_ptr<Remote> upstream;

  TenantId tenant() const { return context.tenant().id; }
  std::int64_t now_ms() const { return context.catalog().clock.now_ms(); }
  /// One call to the upstream can be several requests: signing in, its terms, a namespace.
  std::int64_t longest_call_ms() const { return 3 * context.catalog().options.upstream_timeout_seconds * 1000; }
  /// The tenant at this moment, with no rights.
  Result<View> latest() const;
  /// Fails unless it is live.
  Result<TablePtr> latest(ObjectId table) const;
  Result<catalog::MetadataPtr> copy_of(const Table& table) const;
  Result<catalog::AnyMetadata> metadata_of(const Table& table) const;

  /// Checks no rights, and is recorded in the request's name.
  Result<void> change(const Edit& edit) const;

  /// Checks no rights, and is recorded in Carbon's name.
  Result<void> change_as_system(const Edit& edit) const;

  /// The state that the request's own `edit` would give. Nothing is stored.
  Result<catalog::State> try_out(const Edit& edit) const;
};

/// Its name at the upstream, while it is fronted.
inline TableName source_of(const Table& table) { return {table.custody->space, table.custody->name}; }
/// Where a mapped tenant's new table goes.
TableName opaque_name(const catalog::Tenant& tenant, ObjectId table);

std::string event_of(const Table& table, std::string_view event);

/// Stores a version that the upstream has, with its copy.
Result<TablePtr> keep(Change& change, const catalog::NextVersion& next, Table row);
/// Makes the entry the version's metadata. Fails with forbidden if its locations are not the tenant's to use.
Result<void> adopt_entry(const Session& session, const View& view, catalog::NextVersion& next, const Entry& entry);

}  // namespace carbon::cutover
