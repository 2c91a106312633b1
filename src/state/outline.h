#pragma once

#include "database/database.h"
#include "iceberg/schema.h"
#include "state/model.h"

namespace carbon::catalog {

/// What a table's or a view's metadata says of its meaning. Each one that a table has had is kept, so that its history
/// and a search need not read metadata.
struct Outline {
  iceberg::Schema schema;
  std::string comment;
};

/// As it is stored.
std::string outline_text(const iceberg::Schema& schema, const Properties& properties);
Result<Outline> parse_outline(std::string_view text);
std::int64_t outline_digest(std::string_view text);

/// Under the table's `outline_seq`.
database::Statement store_outline(TenantId tenant, const Table& table, std::string text);
database::Statement select_outline(TenantId tenant, const Table& table);
Failure outline_is_missing(const Table& table);
Result<Outline> read_outline(database::Database& database, TenantId tenant, const Table& table);

}  // namespace carbon::catalog
