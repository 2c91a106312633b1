#pragma once

#include "iceberg/table_commit.h"
#include "tables/load.h"
#include "warehouse/parsing.h"

namespace carbon::warehouse {

/// Of a table on which the caller holds the privilege.
Result<catalog::ParsedPtr> current_metadata(const catalog::View& view, ObjectId table, access::Privilege needed);

/// Commits what `decide` makes of the table as it is, as any client would. After a lost race it asks again.
using Decide = std::function<Result<iceberg::TableCommit>(const iceberg::TableMetadata&)>;
Result<void> commit_to(const catalog::Context& context, ObjectId table, const Decide& decide);

/// One of these says what to go back to.
struct RestorePoint {
  std::optional<json::BigId> snapshot_id;
  std::optional<std::string> ref;
  std::optional<std::string> time;

  static json::About about() {
    return {.name = "RestorePoint",
            .notes = {{"ref", "A branch or a tag"},
                      {"time", "As in 2030-01-31T12:00:00Z; without an offset it is in UTC"}}};
  }
};

struct Restored {
  json::BigId snapshot_id;
  json::Nullable<json::BigId> previous_snapshot_id;
};

/// Makes an earlier snapshot the table's current one, with the columns that it had. Needs TABLE_WRITE_DATA.
Result<Restored> restore_table(const catalog::Context& context, ObjectId table, const RestorePoint& point);

/// Each reads the rest of its statement.
Result<sql::Query> restore(Parsing& statement);
Result<sql::Query> describe_history(Parsing& statement);
/// After ALTER TABLE. Nothing unless it is about a branch or a tag. Spark has its own, in the same words.
Result<std::optional<sql::Query>> change_refs(Parsing& statement);

}  // namespace carbon::warehouse
