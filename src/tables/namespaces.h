#pragma once

#include "auth/context.h"
#include "state/page.h"

namespace carbon::catalog {

/// Makes the missing parents too. Gives `namespace` and `properties`, as load_namespace() does.
Result<json::Object> create_namespace(const Context& context, const Path& requested, const Properties& properties);

/// Its `namespace` and `properties`. Those always have a `location`, since some engines need one to create a table. The
/// tenant's opaque namespace loads even while nothing has been created in it.
Result<json::Object> load_namespace(const Context& context, const Path& path);

/// The names of the namespaces directly below `parent`, or at the top if that is empty.
Result<Page<std::string>> list_namespaces(const Context& context, const Path& parent, const PageRequest& request);

/// Gives `updated`, `removed` and `missing`, as the Iceberg API does.
Result<json::Object> update_namespace(const Context& context, const Path& path, const Properties& updates,
                                      const std::vector<std::string>& removals);

/// Fails with not_empty if it holds a namespace, a table or a view. What it has in the trash passes to its parent.
Result<void> drop_namespace(const Context& context, const Path& path);

/// The names of its tables, or of its views.
Result<Page<std::string>> list_tables(const Context& context, Kind kind, const Path& path, const PageRequest& request);

/// The namespace where the caller, who must hold `needed` there, is about to put a table. For the opaque namespace
/// before it has been made, the tenant stands in.
Result<access::Target> find_home(const View& view, const Path& path, Privilege needed);
/// The same under the lock, making the opaque namespace if need be.
Result<ObjectId> claim_home(Change& change, const Path& path, Privilege needed);

/// Makes whichever levels are missing, and gives the last one's id. Authorizes nothing.
ObjectId make_levels(Change& change, const Path& path, const Properties& properties);
/// Authorizes nothing.
void set_properties(Change& change, Namespace space, const Properties& properties);
/// Authorizes nothing.
Result<void> erase_namespace(Change& change, const Namespace& space);

}  // namespace carbon::catalog
