#pragma once

#include <span>

#include "iceberg/table_commit.h"

/// The commits that change a table's schema and layout. Failures are bad_request.
namespace carbon::iceberg {

/// Gives it and all below it the ids after `last_id`, which moves on.
void number_anew(Field& field, std::int32_t& last_id);

/// Whether files of the one type can be read as the other in this table.
Result<void> check_promotion(const TableMetadata& table, const Field& field, const Type& wanted);

/// A transform of a column, in a spec or an order that is yet to be made.
struct Derivation {
  std::int32_t source_id = 0;
  Transform transform;
};

/// A field that an earlier spec had keeps its id and name. Format 1 cannot drop a field, and keeps it as `void`.
Result<PartitionSpec> next_spec(const TableMetadata& table, std::span<const Derivation> wanted);

/// The name mapping and the properties that name a column follow it.
Result<TableCommit> commit_of_schema(const TableMetadata& table, const Schema& schema);
TableCommit commit_of_spec(const TableMetadata& table, PartitionSpec spec);
TableCommit commit_of_order(const TableMetadata& table, SortOrder order);

}  // namespace carbon::iceberg
