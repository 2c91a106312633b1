#include "engine/duckdb/write/erasure.h"

#include "base/text.h"
#include "engine/duckdb/names.h"
#include "engine/duckdb/query_rows.h"
#include "sql/composer.h"

namespace carbon::engine::duck {
namespace {

using Matches = std::map<std::string, iceberg::Positions, std::less<>>;  ///< by path

/// Each once, and without its deletes. Files of other columns could fail the scan, and those of snapshots that are to
/// expire go in any case.
Result<std::vector<iceberg::TaskPtr>> stored_files(const lake::Table& table) {
  std::set<std::int64_t> heads;
  for (const auto& ref : std::views::values(table.metadata->refs)) {
    if (!ref.is_tag) heads.insert(ref.snapshot_id);
  }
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
                             const lake::Table& table) {
  CARBON_TRY(table.check_unrestricted("erase rows of"));
  const std::shared_ptr<Source> source = statement.source_of(table, table.head());
  CARBON_ASSIGN(source->tasks, stored_files(table));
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

using TextCounts = std::map<std::string, std::int64_t>;

/// How often each text that passes `test` stands in the columns of the statement's rewritten source.
Result<TextCounts> count_texts(Connection& connection, std::span<const std::string> columns, std::string_view test,
                               std::span<const std::optional<std::string>> values) {
  const std::string query = fmt::format(
      "SELECT v, count(*) FROM (SELECT unnest([{}]) AS v FROM {}.it.self AS t) WHERE {} GROUP BY v LIMIT {}",
      join(columns, ", "), catalog_name, test, sql::max_erased_texts + 1);
  CARBON_ASSIGN(const auto rows, connection.query(query, values, Connection::Streamed::no));
  for (TextCounts counts;;) {
    CARBON_ASSIGN(const auto chunk, rows->next());
    if (!chunk) return counts;
    for (std::size_t row = 0; row < chunk->size(); ++row)
      counts.emplace(chunk->GetValue(0, row).ToString(), chunk->GetValue(1, row).GetValue<std::int64_t>());
  }
}

Result<std::vector<std::string>> text_columns(const iceberg::Schema& schema) {
  CARBON_ASSIGN(const iceberg::SchemaIndex index, iceberg::SchemaIndex::of(schema));
  const sql::Composer composer(sql::duckdb_dialect);
  std::vector<std::string> columns;
  for (const iceberg::SchemaIndex::Column& column : index.columns()) {
    if (column.in_collection || column.field->type.kind != iceberg::TypeKind::string) continue;
    // One that SQL cannot name is no reason to keep the rows.
    if (const auto path = composer.path_of(schema, column)) columns.push_back("t." + *path);
  }
  return columns;
}

}  // namespace

Result<NamedCounts> erase_rows(Connection& connection, Statement& statement, const Translation& deletion, bool apply) {
  lake::Table table = std::get<lake::Table>(statement.objects.at(deletion.target));
  std::vector<std::string> branches;
  for (const auto& [name, ref] : table.metadata->refs) {
    if (!ref.is_tag) branches.push_back(name);
  }
  CARBON_ASSIGN(const Matches matches, find_matches(connection, statement, deletion, table));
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

Result<std::vector<std::string>> texts_to_erase(Connection& connection, Statement& statement,
                                                const Translation& deletion) {
  const lake::Table& table = std::get<lake::Table>(statement.objects.at(deletion.target));
  CARBON_ASSIGN(Matches matches, find_matches(connection, statement, deletion, table));
  const std::shared_ptr<const Source> stored = statement.source_of(table, table.head());
  CARBON_ASSIGN(const std::vector<std::string> columns, text_columns(*stored->version.schema));
  if (matches.empty() || columns.empty()) return {};
  const auto read_anew = [&] {
    statement.rewritten = std::make_shared<Source>(table, stored->version, stored->fields, stored->files);
    statement.rewritten->tasks = stored->tasks;
  };
  read_anew();
  std::erase_if(statement.rewritten->tasks.value(),
                [&](const iceberg::TaskPtr& task) { return !matches.contains(task->data.file.path()); });
  statement.rewritten->only = std::move(matches);
  CARBON_ASSIGN(TextCounts own, count_texts(connection, columns,
                                            fmt::format("strlen(v) BETWEEN {} AND 256", sql::rare_text_bytes), {}));
  if (!own.empty() && own.size() <= sql::max_erased_texts) {
    read_anew();
    const auto texts = std::views::keys(own);
    const std::array<std::optional<std::string>, 1> listed{json::serialize(json::Array(texts.begin(), texts.end()))};
    CARBON_ASSIGN(TextCounts all,
                  count_texts(connection, columns, R"(v IN (SELECT unnest(from_json($1, '["VARCHAR"]'))))", listed));
    std::erase_if(own, [&](const auto& each) { return all[each.first] > each.second; });
  }
  return std::vector(std::from_range, std::views::keys(own));
}

}  // namespace carbon::engine::duck
