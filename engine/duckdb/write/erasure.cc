#include "engine/duckdb/write/erasure.h"

#include "base/text.h"
#include "engine/duckdb/query_rows.h"

namespace carbon::engine::duck {
namespace {

using Matches = std::map<std::string, iceberg::Positions, std::less<>>;  ///< by path

/// Each once, and without its deletes. Files of other columns could fail the scan, and those of snapshots that are to
/// expire go in any case.
Result<std::vector<iceberg::TaskPtr>> stored_files(const lake::Table& table, const std::set<std::int64_t>& heads) {
  std::vector<const iceberg::Snapshot*> snapshots;
  for (const iceberg::Snapshot& snapshot : table.metadata->snapshots) {
    if (heads.contains(snapshot.id) || snapshot.schema_id == table.metadata->current_schema_id)
      snapshots.push_back(&snapshot);
  }
  iceberg::Manifests manifests = table.files->manifests();
  std::map<std::string, iceberg::ListedManifest> by_path;
  CARBON_TRY(manifests.each_list(snapshots, [&](const iceberg::Snapshot&, const iceberg::ListPtr& list) {
    for (const iceberg::ListedManifest& listed : list->manifests) {
      if (!listed.holds_deletes) by_path.try_emplace(listed.path, listed);
    }
    return Result<void>();
  }));
  const std::vector pointers(
      std::from_range, by_path | std::views::values | std::views::transform([](const auto& each) { return &each; }));
  std::set<std::string, std::less<>> met;
  std::vector<iceberg::TaskPtr> tasks;
  CARBON_TRY(manifests.each(pointers, [&](const iceberg::ListedManifest& listed, const iceberg::Manifest& manifest) {
    for (iceberg::ContentFile& file : entries_of(listed, manifest)) {
      if (!met.emplace(file.path()).second) continue;
      tasks.push_back(std::make_shared<const iceberg::Task>(
          iceberg::TableFile{std::move(file), listed.spec_id.value_or(manifest.spec_id)}));
    }
    return Result<void>();
  }));
  return tasks;
}

Result<Matches> find_matches(Connection& connection, Statement& statement, const Translation& deletion,
                             const lake::Table& table, const std::set<std::int64_t>& heads) {
  const std::shared_ptr<Source> source = statement.source_of(table, table.head());
  CARBON_ASSIGN(source->tasks, stored_files(table, heads));
  CARBON_TRY(connection.query(deletion.sql(), deletion.values, Connection::Streamed::no));
  Matches matches;
  if (!statement.write) return matches;
  for (auto& [number, removed] : statement.write->removed)
    matches.emplace(source->opened(number)->data.file.path(), std::move(removed.all));
  return matches;
}

/// A delete file that another data file needs would stay, and it can name a partition's value, or hold a row's.
Remains to_copy(std::span<const iceberg::TaskPtr> tasks, const Matches& matches) {
  std::set<const iceberg::TableFile*> doomed;
  for (const iceberg::TaskPtr& task : tasks) {
    for (const auto& deletes : task->deletes) {
      if (deletes->file.content == iceberg::Content::equality_deletes || matches.contains(task->data.file.path()))
        doomed.insert(deletes.get());
    }
  }
  Remains remains;
  for (const iceberg::TaskPtr& task : tasks) {
    const auto matched = matches.find(task->data.file.path());
    if (matched == matches.end() &&
        std::ranges::none_of(task->deletes, [&](const auto& each) { return doomed.contains(each.get()); }))
      continue;
    remains.emplace_back(task, iceberg::Positions());
    if (matched != matches.end()) remains.back().second.add(matched->second);
  }
  return remains;
}

}  // namespace

Result<NamedCounts> erase_rows(Connection& connection, Statement& statement, const Translation& deletion, bool apply) {
  lake::Table table = std::get<lake::Table>(statement.objects.at(deletion.target));
  CARBON_TRY(table.check_unrestricted("erase rows of"));
  std::vector<std::string> branches;
  std::set<std::int64_t> heads;
  for (const auto& [name, ref] : table.metadata->refs) {
    if (ref.is_tag) continue;
    branches.push_back(name);
    heads.insert(ref.snapshot_id);
  }
  CARBON_ASSIGN(const Matches matches, find_matches(connection, statement, deletion, table, heads));
  std::int64_t rows = 0;
  for (const iceberg::Positions& positions : std::views::values(matches))
    rows += static_cast<std::int64_t>(positions.size());

  std::set<std::string> copied;
  for (const std::string& branch : branches) {
    table.ref = branch;
    CARBON_ASSIGN(Rewrite rewrite, Rewrite::begin(connection, statement, table));
    CARBON_ASSIGN(const std::vector<iceberg::TaskPtr> tasks, rewrite.tasks());
    Remains remains = to_copy(tasks, matches);
    for (const iceberg::TaskPtr& task : std::views::keys(remains)) copied.emplace(task->data.file.path());
    if (!apply) continue;
    for (auto some : remains | std::views::as_rvalue | std::views::chunk(8))
      CARBON_TRY(rewrite.copy({std::from_range, some}));
    CARBON_TRY(rewrite.drop_needless_deletes(tasks));
    rewrite.change().rewrites = iceberg::FileChange::Rewrites::forgetting;
    CARBON_TRY(rewrite.end());
  }
  const auto matching = std::ranges::count_if(copied, [&](const std::string& path) { return matches.contains(path); });
  return NamedCounts{
      {"rows", rows}, {"matching_files", matching}, {"files", std::ssize(copied)}, {"branches", std::ssize(branches)}};
}

}  // namespace carbon::engine::duck
