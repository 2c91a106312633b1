#pragma once

#include <map>

#include "access/restriction.h"
#include "iceberg/schema_index.h"
#include "sql/composer.h"

namespace carbon::policies {

/// All that a build's engine can see.
inline constexpr std::string_view build_namespace = "build";
inline constexpr std::string_view source_name = "source";
inline constexpr std::string_view target_name = "target";

/// Writes a build's statement. The restriction must fit the schemas. It borrows all that it is given.
struct BuildSql {
  const access::Restriction& restriction;
  const iceberg::Schema& schema;
  /// Each is in the build's namespace, under its id.
  const std::map<ObjectId, iceberg::Schema>& mappings;
  std::string_view hash_key;

  /// Appends the source's permitted rows to the target, masked.
  Result<sql::Query> append(const sql::Dialect& dialect) const;
  /// For the embedded engine: makes a target that is right for the source's snapshot `since` right for its current one.
  Result<sql::Query> catch_up(std::int64_t since) const;
};

/// Whether BuildSql::catch_up() can find a row of this schema by its values.
bool can_catch_up(const iceberg::SchemaIndex& schema);

}  // namespace carbon::policies
