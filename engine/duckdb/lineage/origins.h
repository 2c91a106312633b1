#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/planner/column_binding_map.hpp>

#include <map>

#include "access/derivation.h"
#include "engine/duckdb/fields.h"

namespace carbon::engine::duck {

/// A column of a table, or a field inside one.
struct Traced {
  ObjectId table;
  const iceberg::Field* field;
  std::string name;
  bool is_copy = true;

  access::Origin origin() const { return {table, field->id, name, is_copy}; }
  bool operator<(const Traced& other) const {
    return std::tie(table, field->id, is_copy) < std::tie(other.table, other.field->id, other.is_copy);
  }
};
using Origins = std::set<Traced>;

Origins computed(const Origins& origins);

/// The binding whose value an expression gives as it is, if there is one.
std::optional<duckdb::ColumnBinding> copied_by(const duckdb::Expression& expression);

/// What each binding of a plan is made from.
class OriginMap {
 public:
  Origins& operator[](duckdb::ColumnBinding binding) { return by_binding_[binding]; }

  Origins of(const duckdb::Expression& expression);

  /// Those that of() has met under a function that may_fail_on_leftovers().
  Origins exposed;

 private:
  duckdb::column_binding_map_t<Origins> by_binding_;
};

}  // namespace carbon::engine::duck
