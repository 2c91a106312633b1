#pragma once

#include "access/derivation.h"
#include "tables/columns.h"

namespace carbon::lineage {

/// Where the values of one source's columns have gone. It borrows all that it is given.
class Reach {
 public:
  struct Column {
    const iceberg::Field* field;  ///< of the target
    bool is_copy;
  };

  /// `columns` are null for a foreign table, which has no fields inside others.
  Reach(const access::Derivation& derivation, const access::Derivation::Source& source, const catalog::Columns* columns,
        const catalog::Columns& target)
      : derivation_(derivation), source_(source), columns_(columns), target_(target) {}

  /// The target's fields that have been made from the field, from a part of it, or from a struct around it.
  std::vector<Column> of(std::int32_t field_id) const;
  /// Whether its values have become the names of columns.
  bool names_columns(std::int32_t field_id) const;
  /// The target's field on which a row filter means what it does on this one. See Derivation::Key.
  std::optional<std::int32_t> key_for(std::int32_t field_id) const;
  /// Equal texts mean that the same of its fields have gone into the target, and in the same way.
  std::string fields_taken() const;
  bool is_within(std::int32_t inner, std::int32_t outer) const { return way_down(outer, inner).has_value(); }
  bool overlaps(std::int32_t a, std::int32_t b) const { return way_down(a, b) || way_down(b, a); }

 private:
  /// What follows the outer field's name in the inner one's. Nothing unless it is the same, or lies inside it.
  std::optional<std::string> way_down(std::int32_t outer, std::int32_t inner) const;
  bool may_hold(const access::Origin& origin, std::int32_t field_id) const;

  const access::Derivation& derivation_;
  const access::Derivation::Source& source_;
  const catalog::Columns* columns_;
  const catalog::Columns& target_;
};

}  // namespace carbon::lineage
