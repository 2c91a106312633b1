#pragma once

#include "auth/view.h"
#include "base/message.h"
#include "tenancy/table_id.h"

namespace carbon::catalog {

/// The registered kind that ObjectName::source names.
inline constexpr std::string_view source_kind_name = "source";
/// And ObjectName::document.
inline constexpr std::string_view document_kind_name = "document";

/// The tenant if both are empty, else a namespace, or a table or view. With an id as `table`, `space` may be empty.
struct ObjectName {
  Path space;
  std::optional<std::string> table;
  /// If set, it is that connection; or `space` is a schema there, and `table` a table in that.
  std::optional<std::string> connection;

  /// If set, it is the source of files that has this name.
  std::optional<std::string> source;
  /// If set, it is the registered object with that id, of the kind `registered_kind`.
  std::optional<ObjectId> registered;
  std::string registered_kind;
  std::optional<tenancy::TableId> document;

  static ObjectName foreign(const Path& coordinate);
  Path coordinate() const;
  json::Object to_json() const;
  Result<void> validate() const;

  static json::About about() {
    return {.name = "On",
            .description = "An object. With no field it is the tenant.",
            .defaults = "namespace",
            .omitted = "registered registered_kind",
            .notes = {{"table", "A table's or view's name or id"},
                      {"connection", "For a foreign object; `namespace` is then its one schema"},
                      {"source", "The name of a source of files"},
                      {"document", "The id of a notebook or a dashboard"}}};
  }
};

Result<access::Target> find_object(const View& view, const ObjectName& name, std::optional<Privilege> needed);
/// With no privilege needed, but that one who only manages access to it finds it too.
Result<access::Target> find_seen_or_managed(const View& view, const ObjectName& name);
ObjectName object_name(const View& view, ObjectId id);
/// Whether it is a table, a view or a document that has been dropped. Its name is then the one that it had, and may be
/// another's.
bool is_dropped(const State& state, ObjectId id);

}  // namespace carbon::catalog
