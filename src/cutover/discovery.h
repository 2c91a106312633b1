#pragma once

#include "cutover/session.h"

/// Where a tenant shares its names with the upstream, these make its state say what the upstream says.
namespace carbon::cutover {

/// Whether the caller would see what may turn up in the namespace.
bool may_discover(const View& view, const Path& path);

/// Links the table or view of that name, if the upstream has one.
Result<void> discover(const Session& session, std::optional<Kind> kind, const TableName& name);
/// The namespace itself, and then what `listing` names in it.
Result<void> discover(const Session& session, const Path& path, catalog::Authority::Listing listing);

/// Makes the upstream's namespace here, with those above it and their properties. One that exists is left as it is.
Result<void> bring_namespace(const Session& session, const Path& path);
/// The reverse, for all of the tenant's, and their properties replace the upstream's.
Result<void> push_namespaces(const Session& session);

/// Keeps a discovery in this process from storing what an edit is about to.
NamedLocks::Hold lock_namespaces(const Session& session);

}  // namespace carbon::cutover
