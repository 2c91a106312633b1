#pragma once

#include "access/policy.h"

namespace carbon::access {

/// The policies and column tags of one table, with its columns' names, so that another table can take them over.
struct Protection {
  /// A table's field id for a column's name, or nothing if it has no such column.
  using FieldNamed = std::function<std::optional<std::int32_t>(const std::string& name)>;

  std::vector<Policy> policies;
  std::map<std::int32_t, std::vector<std::string>> tags;  ///< by field id
  std::map<std::int32_t, std::string> names;              ///< by field id
  std::set<std::int32_t> dropped;                         ///< the fields that its schema no longer has

  bool empty() const { return policies.empty() && tags.empty(); }
  /// Leaves out what the same table did not have at the `earlier` time, and calls the rest by the names of then.
  void keep_only(const Protection& earlier);

  /// The policy with another table's field ids. The columns which that table lacks become its `missing_columns`.
  Policy rebound(const Policy& policy, const FieldNamed& field_named) const;

  /// As it is stored. Reading throws if the text is damaged.
  std::string stored_text() const;
  static Protection in(std::string_view text);
};

/// The policy with `replace(id)` in the place of each field id.
Policy with_fields(Policy policy, const std::function<std::int32_t(std::int32_t)>& replace);
/// A tag's policy as it falls on one column, written as a policy of that column's table.
Policy for_column(const Policy& of_tag, std::int32_t field_id);

/// Whether the two restrict the same readers in the same way.
bool has_same_effect(const Policy& a, const Policy& b);

}  // namespace carbon::access
