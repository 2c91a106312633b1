#pragma once

#include "auth/object_name.h"
#include "mirror/compare.h"
#include "state/page.h"
#include "tables/labels.h"

/// The mirror as a caller may see it. Whoever manages connections sees all of it.
namespace carbon::mirror {

struct ObjectFilter {
  catalog::Path coordinate;  ///< a connection or a schema; all that is below it counts
  std::optional<catalog::ForeignKind> kind;
  std::optional<Sync> sync;
  bool only_conflicts = false;
};

struct ShownObject {
  std::string id;
  json::OneOf<"foreign_schema foreign_table"> kind;
  catalog::ObjectName on;
  catalog::ShownLabels labels;
  bool is_view = false;
  Sync state = Sync::not_mirrored;
  bool conflict = false;
  bool replaced = false;
  bool grants_suspended = false;
  json::Raw<std::vector<ColumnChange>> changes;
  json::Text comment;
  bool has_details = false;
  json::Text error;

  static json::About about() {
    return {.name = "ForeignObject",
            .flat = "labels",
            .notes = {{"conflict", "Whether it waits for a person"},
                      {"replaced", "Whether its name now means something else"},
                      {"comment", "The origin's"}}};
  }
};

struct ShownDetails {
  struct Column {
    std::string name;
    std::string type;
    std::string origin_type;
    bool required = false;
    json::Text comment;
    json::Text description;
    std::vector<std::string> tags;
    bool dropped = false;
    std::int32_t field_id = 0;
  };

  struct Key {
    struct Target {
      catalog::ObjectName on;
      std::vector<std::string> columns;
    };

    json::OneOf<"primary unique foreign"> kind;
    std::vector<std::string> columns;
    json::Nullable<Target> references;
  };

  struct Dependents {
    struct Grant {
      std::string type;
      std::string name;
      access::Privilege privilege{};
    };

    struct Table {
      std::string id;
      catalog::TableName name;

      static json::About about() { return {.flat = "name"}; }
    };

    json::Nullable<std::size_t> grant_count;
    std::vector<Grant> grants;
    std::vector<Table> tables;
  };

  ShownObject object;
  std::string version;
  std::vector<Column> columns;
  std::vector<Key> keys;
  Dependents dependents;

  static json::About about() { return {.name = "ForeignDetails", .flat = "object"}; }
};

/// In order of name.
Result<catalog::Page<ShownObject>> list_objects(const catalog::Context& context, const ObjectFilter& filter,
                                                const catalog::PageRequest& request);

/// A schema or a table, with its columns, its keys, and what here depends on it.
Result<ShownDetails> describe_object(const catalog::Context& context, const catalog::ObjectName& on);

/// A foreign object that the caller can see, or may manage.
Result<catalog::ForeignPtr> find_visible(const catalog::View& view, const catalog::ObjectName& on);

}  // namespace carbon::mirror
