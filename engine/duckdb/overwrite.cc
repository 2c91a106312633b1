#include "engine/duckdb/overwrite.h"

#include <algorithm>

#include "base/text.h"
#include "engine/duckdb/spelling.h"
#include "engine/duckdb/translation.h"
#include "sql/type_names.h"

namespace carbon::engine::duck {
namespace {

struct PartitionColumn {
  std::string name;
  std::string value;  ///< as SQL; empty if the query gives it
};

Result<std::vector<PartitionColumn>> read_partition(const Rewriting& statement, sql::Reader& reader,
                                                    const iceberg::TableMetadata& table) {
  const std::vector<iceberg::Field>& fields = table.current_schema().fields;
  std::vector<PartitionColumn> columns;
  do {
    const auto field = std::ranges::find_if(
        fields, [&](const iceberg::Field& each) { return equal_ignoring_case(each.name, reader.peek().value()); });
    const auto derives_from_it = [&](const iceberg::PartitionField& each) {
      return field != fields.end() && each.source_id == field->id;
    };
    if (std::ranges::none_of(table.default_spec().fields, derives_from_it))
      return reader.expected("a column that the table is partitioned by");
    reader.next();
    columns.push_back({field->name});
    if (!reader.take("=")) continue;
    const std::size_t start = reader.peek().start;
    if (reader.is_at(",") || reader.is_at(")")) return reader.expected("a value");
    while (!reader.is_at_end() && !reader.is_at(",") && !reader.is_at(")")) skip_item(reader);
    const std::string value = statement.text().substr(start, std::max(start, reader.taken_end()) - start);
    // Or else the column would be cast, and '01' be taken for 1.
    columns.back().value = concat("CAST((", value, ") AS ", sql::type_name(field->type), ")");
  } while (reader.take(","));
  CARBON_TRY(reader.expect(")"));
  return columns;
}

/// Empty if a query in brackets comes next, or none.
std::vector<std::string> read_column_list(sql::Reader& reader) {
  sql::Reader ahead = reader;
  std::vector<std::string> columns;
  if (!ahead.take("(")) return {};
  do {
    if (!ahead.peek().is_name()) return {};
    columns.push_back(quoted_name(ahead.next().value()));
  } while (ahead.take(","));
  if (!ahead.take(")")) return {};
  reader = ahead;
  return columns;
}

Result<const lake::Table*> read_table(sql::Reader& reader, const sql::Query& query, Names& names) {
  const sql::Reader at_name = reader;
  CARBON_ASSIGN(const catalog::TypedName typed, reader.name("a table's name"));
  const auto found = typed.in(query.space).and_then([&](const catalog::TypedName& whole) -> Result<Names::Found> {
    if (is_foreign(whole.path(), query)) return read_only(whole.path());
    return names.find(whole);
  });
  if (!found) return Failure({found.error().kind, at_name.refuse(found.error().message).error().message});
  if (const auto* table = std::get_if<lake::Table>(found->object)) return table;
  return at_name.refuse(join(found->name, ".") + " is a view, and not a table");
}

/// The reader is at the table's name.
Result<Overwrite> read_by_partition(const Rewriting& statement, sql::Reader& reader, Edits edits,
                                    const sql::Query& query, Names& names) {
  using Replaces = iceberg::FileChange::Replaces;
  const std::size_t name_start = reader.peek().start;
  CARBON_ASSIGN(const lake::Table* table, read_table(reader, query, names));
  const std::size_t name_end = reader.taken_end();
  reader.take("partition (");
  CARBON_ASSIGN(const std::vector<PartitionColumn> partition, read_partition(statement, reader, *table->metadata));
  std::vector<std::string> given;
  std::vector<std::string> values;
  std::vector<std::string> tests;
  for (const auto& [name, value] : partition) {
    if (value.empty()) continue;
    given.push_back(quoted_name(name));
    values.push_back(concat(value, " AS ", given.back()));
    tests.push_back(concat(given.back(), " IS NOT DISTINCT FROM ", value));
  }
  if (given.empty()) {
    edits.replace(name_end, reader.taken_end(), "");
    return Overwrite{statement.with(std::move(edits)), std::nullopt, Replaces::partitions};
  }

  std::vector<std::string> columns = read_column_list(reader);
  const bool by_name = columns.empty() && reader.take("by name");
  if (columns.empty()) {
    for (const iceberg::Field& field : table->metadata->current_schema().fields) {
      if (!std::ranges::contains(given, quoted_name(field.name))) columns.push_back(quoted_name(field.name));
    }
  }
  columns.append_range(given);
  edits.replace(name_end, reader.taken_end(),
                concat(by_name ? " BY NAME" : concat(" (", join(columns, ", "), ")"), " SELECT *, ", join(values, ", "),
                       " FROM ("));
  if (reader.is_at_end()) return reader.expected("a query");
  const std::size_t end = skip_to_end(reader);
  edits.replace(end, end, "\n)");
  if (given.size() < partition.size())
    return Overwrite{statement.with(std::move(edits)), std::nullopt, Replaces::partitions};
  return Overwrite{statement.with(std::move(edits)),
                   statement.part(name_start, name_end, "DELETE FROM ", " WHERE " + join(tests, " AND "))};
}

}  // namespace

Result<Overwrite> read_overwrite(const Rewriting& statement, const sql::Query& query, Names& names) {
  sql::Reader reader = statement.reader();
  skip_preamble(reader);
  const std::size_t start = reader.peek().start;
  const bool overwrites = reader.take("insert overwrite");
  if (!overwrites && !reader.take("insert into")) return Overwrite{statement};
  if (overwrites) reader.take("into");
  if (!reader.is_at("table .")) reader.take("table");
  Edits edits;
  edits.replace(start, reader.taken_end(), "INSERT INTO");
  sql::Reader ahead = reader;
  if (ahead.name("") && ahead.is_at("replace where"))
    return ahead.refuse("Carbon has no REPLACE WHERE; put a DELETE and an INSERT in a BEGIN ATOMIC block");
  Overwrite insert{statement.with(edits), std::nullopt, iceberg::FileChange::Replaces::all_files};
  if (ahead.is_at("partition (")) {
    CARBON_ASSIGN(insert, read_by_partition(statement, reader, std::move(edits), query, names));
  }
  return overwrites ? insert : Overwrite{insert.insert};
}

}  // namespace carbon::engine::duck
