#pragma once

#include "access/restriction.h"
#include "iceberg/schema_index.h"
#include "sql/composer.h"

namespace carbon::sql {

/// Writes a restriction as SQL over its table's columns. Scans and projections both have it from here, so they show the
/// same. The restriction must fit the schema. It borrows all that it is given.
class RestrictedSql {
 public:
  /// Gives the test of a leaf that has a lookup, from its column's SQL.
  using LookupSql = std::function<Result<std::string>(const access::Condition& leaf, const std::string& column)>;

  /// `alias` is the table's.
  RestrictedSql(Composer& composer, const iceberg::Schema& schema, const iceberg::SchemaIndex& index,
                std::string_view alias)
      : composer_(composer), schema_(schema), index_(index), alias_(alias) {}

  Result<std::string> column(std::int32_t field_id) const;
  Result<std::string> filter(const access::Condition& condition, const LookupSql& lookup_sql = nullptr) const;
  /// The field with its mask, or with those inside it.
  Result<std::string> masked(const iceberg::Field& field, const access::Restriction& restriction,
                             std::string_view hash_key) const;

 private:
  Composer& composer_;
  const iceberg::Schema& schema_;
  const iceberg::SchemaIndex& index_;
  std::string_view alias_;
};

}  // namespace carbon::sql
