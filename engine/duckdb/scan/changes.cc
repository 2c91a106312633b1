#include "engine/duckdb/scan/changes.h"

#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/columns.h"
#include "engine/duckdb/scan/scan.h"

namespace carbon::engine::duck {
namespace {

using iceberg::Positions;
using iceberg::TaskPtr;

std::set<std::string> deletes_of(const iceberg::Task& task, std::optional<iceberg::Content> content = std::nullopt) {
  std::set<std::string> files;
  for (const auto& deletes : task.deletes) {
    if (deletes->file.content == content.value_or(deletes->file.content)) files.insert(deletes->file.identity());
  }
  return files;
}

/// It reads the columns by which rows are deleted.
Positions live_rows(duckdb::ClientContext& context, const Source& source, const TaskPtr& task) {
  const auto alone = std::make_shared<Source>(source.table, source.version, source.fields, source.files);
  alone->tasks = {task};
  Positions live;
  read_source(context, alone, {position_column}, [&](duckdb::DataChunk& rows) {
    for (const auto position : rows.data[0].Values<std::int64_t>())
      live.add(static_cast<std::uint64_t>(position.GetValue()));
  });
  return live;
}

Positions without(const Positions& these, const Positions& those) {
  Positions left;
  these.for_each(0, UINT64_MAX, [&](std::uint64_t position) {
    if (!those.contains(position)) left.add(position);
  });
  return left;
}

/// Of one file: at least the rows that `own` has and `other` lacks. Any more are deleted by value in both.
Positions only_in(duckdb::ClientContext& context, Source& source, const TaskPtr& own, const TaskPtr& other) {
  constexpr auto by_value = iceberg::Content::equality_deletes;
  if (deletes_of(*own, by_value) != deletes_of(*other, by_value))
    return without(live_rows(context, source, own), live_rows(context, source, other));
  return without(source.deletes.positions_in(context, *other), source.deletes.positions_in(context, *own));
}

}  // namespace

void read_only_changes(duckdb::ClientContext& context, Source& source, const iceberg::Snapshot* since, Changed side) {
  iceberg::Manifests manifests = source.table.files->manifests();
  const auto tasks_of = [&](const iceberg::Snapshot* snapshot) {
    return or_raise(
        plan_tasks(iceberg::scan_of(*source.table.metadata, snapshot, {}, source.version.schema), manifests));
  };
  const std::vector<TaskPtr> own = tasks_of(side == Changed::added ? source.version.snapshot : since);
  std::multimap<std::string, TaskPtr, std::less<>> others;
  for (const TaskPtr& task : tasks_of(side == Changed::added ? since : source.version.snapshot))
    others.emplace(task->data.file.path(), task);
  std::multiset<std::string_view> paths;
  for (const TaskPtr& task : own) paths.insert(task->data.file.path());
  source.tasks.emplace();
  for (const TaskPtr& task : own) {
    const std::string_view path = task->data.file.path();
    // A file that a snapshot has twice is read whole on both sides.
    const TaskPtr other = others.count(path) == 1 && paths.count(path) == 1 ? others.find(path)->second : nullptr;
    if (other) {
      Positions only = deletes_of(*task) != deletes_of(*other) ? only_in(context, source, task, other) : Positions();
      if (only.size() == 0) continue;
      source.only.emplace(path, std::move(only));
    }
    source.tasks->push_back(task);
  }
}

}  // namespace carbon::engine::duck
