#pragma once

#include "auth/object_name.h"
#include "mirror/compare.h"
#include "state/page.h"

/// The mirror as a caller may see it. Whoever manages connections sees all of it.
namespace carbon::mirror {

struct ObjectFilter {
  catalog::Path coordinate;  ///< a connection or a schema; all that is below it counts
  std::optional<catalog::ForeignKind> kind;
  std::optional<Sync> sync;
  bool only_conflicts = false;
};

/// In order of name.
Result<catalog::Page<json::Object>> list_objects(const catalog::Context& context, const ObjectFilter& filter,
                                                 const catalog::PageRequest& request);

/// A schema or a table, with its columns, its keys, and what here depends on it.
Result<json::Object> describe_object(const catalog::Context& context, const catalog::ObjectName& on);

/// A foreign object that the caller can see, or may manage.
Result<catalog::ForeignPtr> find_visible(const catalog::View& view, const catalog::ObjectName& on);

}  // namespace carbon::mirror
