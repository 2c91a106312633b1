#pragma once

#include "auth/object_name.h"
#include "connections/connections.h"
#include "connections/substitute.h"
#include "tables/load.h"

/// Foreign tables as they are at their origin now. A coordinate is a connection's name, a schema's and a table's.
namespace carbon::connections {

/// The caller needs the privilege on the object, or on the nearest above it that has an id. Gives the way to its
/// origin.
Result<Origin::Login> authorize(const catalog::View& view, const catalog::Path& coordinate, access::Privilege needed);

/// Fails with no_such_table if the origin has none of that name. If the table has been replaced, it decides again on
/// the caller of authorize(), without the table's own grants.
Result<Shape> read_shape(Origin& origin, const catalog::Path& coordinate);
/// The same, for a scan: the table stays as it is for the rest of the session.
Result<Shape> lock_and_read_shape(Origin& origin, const catalog::Path& coordinate);

struct LoadedForeign {
  Shape shape;
  std::optional<ObjectId> id;
  std::shared_ptr<const catalog::Screening> screening;
};

/// For an engine's statement, which needs TABLE_READ_DATA. The table gets an id if it has none, for lineage and the
/// audit.
Result<LoadedForeign> load_table(const catalog::Context& context, const catalog::Path& coordinate,
                                 const Substitute* substitute = nullptr);

/// The schemas of a connection, or the tables of a schema, that the caller can see.
Result<std::vector<std::string>> list_names(const catalog::Context& context, const catalog::Path& coordinate);

/// Gives a foreign object its id, if the origin has it, so that a grant or a label can hang on it. For any other object
/// it does nothing.
Result<void> enroll(const catalog::Context& context, const catalog::ObjectName& on, access::Privilege needed);

/// The child of that name, made if it is new.
catalog::ForeignPtr claim_child(catalog::Draft& draft, const catalog::Foreign& parent, const std::string& name,
                                const std::string& identity = "");

}  // namespace carbon::connections
