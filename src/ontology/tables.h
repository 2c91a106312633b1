#pragma once

#include "ontology/model.h"
#include "tables/columns.h"
#include "tables/foreign_outlines.h"

namespace carbon::ontology {

/// A model's tables as they are now. It authorizes nothing, and borrows the view.
class Tables {
 public:
  struct Found {
    std::string name;
    iceberg::Type type;
    const catalog::Columns::Column* field = nullptr;  ///< null in a foreign table
  };

  /// Reads the columns of these. A foreign table's are taken to be as they were bound, unless the `mirror`, which no
  /// query may give, has seen otherwise.
  static Result<Tables> of(const catalog::View& view, std::span<const Source* const> sources,
                           const catalog::ForeignOutlines& mirror = nullptr);

  /// Whether it is neither dropped nor gone.
  bool has(const Source& source) const;
  /// Dotted, as people type it.
  std::string name_of(const Source& source) const;
  /// Null for a foreign table.
  const catalog::Columns* columns_of(const Source& source) const;
  /// Nothing if it has been dropped.
  std::optional<Found> find(const Source& source, const Column& column) const;

  /// Why the type is broken, in the ontology's words alone; nothing if it is whole.
  std::optional<std::string> fault_of(const ObjectType& type) const;
  /// The same for a link.
  std::optional<std::string> fault_of(const Link& link, const Model& model) const;

 private:
  explicit Tables(const catalog::View& view) : view_(&view) {}

  const catalog::View* view_;
  std::map<ObjectId, catalog::Columns> columns_;
  std::map<ObjectId, catalog::Outline> mirrored_;
};

/// The table in which the link has the columns for the key of `from`, or of `to`.
const Source& holder_of_from_key(const Link& link, const Model& model);
const Source& holder_of_to_key(const Link& link, const Model& model);

/// From Carbon's name for a foreign column's type to Iceberg's; nothing for one that no engine can read.
std::optional<std::string> iceberg_type_for(std::string_view foreign_type);
/// Whether a column of the type can be a property.
bool is_single_value(const iceberg::Type& type);

}  // namespace carbon::ontology
