#include "engine/duckdb/write/repair.h"

#include "engine/duckdb/write/copy.h"
#include "engine/lake/commit.h"
#include "iceberg/write/faults.h"

namespace carbon::engine::duck {

Result<Repaired> repair_table(Connection& connection, Statement& statement, const lake::Table& table) {
  CARBON_TRY(table.files->check_writable());
  const iceberg::TableMetadata& metadata = *table.metadata;
  iceberg::Manifests manifests = table.files->manifests();
  CARBON_ASSIGN(iceberg::Faults faults, find_faults(metadata, manifests));
  Repaired repaired{.faults = faults.counts.total()};
  if (repaired.faults == 0) return repaired;

  try {
    statement.write = std::make_unique<Write>(statement.source_of(table, current_version(metadata)));
  } catch (const duckdb::Exception& exception) {
    return unprocessable("{}", exception.what());
  }
  iceberg::FileChange& change = statement.write->change;
  change = {.restated = std::move(faults.restated), .keeps_rows = true};
  const auto remove = [&](const iceberg::ContentFile& file) {
    change.restated.erase(file.identity());
    change.removed.insert(file.identity());
    ++repaired.files_removed;
    repaired.bytes_removed += file.counted_bytes();
  };
  Remains remains;
  if (!faults.to_rewrite.empty()) {
    CARBON_ASSIGN(const std::vector<iceberg::TaskPtr> tasks, plan_tasks(statement.write->target->whole, manifests));
    for (const iceberg::TaskPtr& task : tasks) {
      const iceberg::ContentFile& data = task->data.file;
      if (!faults.to_rewrite.contains(data.path())) continue;
      remove(data);
      for (const iceberg::ContentFile* deletes : task->own_deletes()) remove(*deletes);
      remains.emplace_back(task, iceberg::Positions());
    }
    CARBON_TRY(copy_remains(connection, statement, std::move(remains)));
  }
  repaired.files_added = std::ssize(change.added);
  const iceberg::ReadSet read{.files = std::move(faults.to_rewrite), .seen = iceberg::Expression::constant(true)};
  CARBON_TRY(lake::commit_change(statement.catalog, table, std::move(change), read));
  return repaired;
}

}  // namespace carbon::engine::duck
