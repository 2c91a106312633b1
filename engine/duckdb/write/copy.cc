#include "engine/duckdb/write/copy.h"

#include "engine/duckdb/scan/columns.h"
#include "engine/session.h"

namespace carbon::engine::duck {

Result<void> copy_remains(Connection& connection, Statement& statement, Remains remains) {
  const Source& target = *statement.write->target;
  std::vector<iceberg::Field> fields = target.fields;
  if (target.table.metadata->format_version >= 3) fields.insert(fields.end(), {row_id_field(), last_updated_field()});
  statement.rewritten = std::make_shared<Source>(target.table, target.version, std::move(fields), target.files);
  Source& source = *statement.rewritten;
  source.tasks.emplace();
  for (auto& [task, deleted] : remains) {
    source.tasks->push_back(task);
    source.deletes.removed.emplace(task->data.file.path(), std::move(deleted));
  }
  return connection.run(fmt::format("INSERT INTO {0}.it.self FROM {0}.it.self", catalog_name));
}

}  // namespace carbon::engine::duck
