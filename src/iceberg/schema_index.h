#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "iceberg/schema.h"

namespace carbon::iceberg {

/// Finds the columns of a schema, nested ones included. It borrows the schema's fields; moving the schema is safe.
class SchemaIndex {
 public:
  struct Column {
    const Field* field = nullptr;
    const Column* parent = nullptr;  ///< Null at the top level.
    bool in_collection = false;      ///< Somewhere below a list or a map.
    bool always_present = false;     ///< It and all its parents are required.

    /// With its parents' names, joined by dots.
    std::string full_name() const;
  };

  /// Fails if the schema contradicts itself: an id or a full name used twice, a required column of type `unknown`, or
  /// an identifier field that cannot identify a row.
  static Result<SchemaIndex> of(const Schema& schema);

  SchemaIndex(SchemaIndex&&) = default;
  SchemaIndex& operator=(SchemaIndex&&) = default;

  /// Null if there is none.
  const Column* find(std::int32_t id) const;
  /// By full name or, failing that, by the short one that leaves out `element` and `value` before a struct's fields.
  const Column* find(std::string_view name) const;

  std::span<const Column> columns() const { return columns_; }
  /// 0 if there are no columns.
  std::int32_t highest_id() const;

  /// Fails if a table of this format version cannot have the schema.
  Result<void> check_for_table(int format_version) const;

 private:
  template <class Key>
  using Lookup = std::vector<std::pair<Key, const Column*>>;

  SchemaIndex() = default;
  void add(std::span<const Field> fields, const Column* parent, std::uint64_t full_prefix, std::uint64_t short_prefix);
  Result<void> check_identifier(std::int32_t id) const;

  std::vector<Column> columns_;
  Lookup<std::int32_t> by_id_;
  // Names are held as digests: spelled out, those of many fields below one long name would take quadratic room.
  Lookup<std::uint64_t> by_full_name_;
  Lookup<std::uint64_t> by_short_name_;
};

}  // namespace carbon::iceberg
