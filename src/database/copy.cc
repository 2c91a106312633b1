#include "database/copy.h"

#include "base/text.h"
#include "database/migrations.h"
#include "database/sqlite.h"

// The names that go into SQL here come from Carbon's own migrations.

namespace carbon::database {
namespace {

/// Few, since one row can hold a table's whole metadata.
constexpr std::size_t rows_at_a_time = 64;

std::string placeholders(std::size_t count) {
  std::vector<std::string> marks;
  for (std::size_t number = 1; number <= count; ++number) marks.push_back(fmt::format("${}", number));
  return join(marks, ", ");
}

}  // namespace

Result<std::vector<TableShape>> shapes_of(std::size_t schema) {
  const std::span<const Migration> known = known_migrations();
  if (schema > known.size()) {
    return bad_request("The catalog has schema {} and this Carbon knows only {}: use a newer Carbon", schema,
                       known.size());
  }
  CARBON_ASSIGN(const auto scratch, open_scratch_sqlite());
  CARBON_ASSIGN(const auto sqlite, scratch->begin(Mode::alone));
  CARBON_TRY(migrate(*sqlite, known.first(schema)));
  CARBON_ASSIGN(const Rows columns,
                sqlite->run({"SELECT t.name, c.name, c.pk FROM sqlite_schema t, pragma_table_info(t.name) c"
                             " WHERE t.type = 'table' AND t.name NOT IN ('migrations', 'leases', 'plans', 'plan_pages',"
                             " 'builtin_store', 'projections', 'demands')"
                             " ORDER BY t.name, c.cid"}));
  std::vector<TableShape> tables;
  for (const Row& column : columns) {
    if (tables.empty() || tables.back().name != column[0].text()) tables.push_back({column[0].text()});
    TableShape& table = tables.back();
    if (const auto place = static_cast<std::size_t>(column[2].integer()); place > 0) {
      table.key.resize(std::max(table.key.size(), place));
      table.key[place - 1] = table.columns.size();
    }
    table.columns.push_back(column[1].text());
  }
  return tables;
}

Result<void> read_all(Transaction& from, const TableShape& table,
                      const std::function<Result<void>(const Rows&)>& take) {
  std::vector<std::string> key;
  key.reserve(table.key.size());
  for (const std::size_t position : table.key) key.push_back(table.columns[position]);
  const auto select = [&](std::string_view condition) {
    return fmt::format("SELECT {} FROM {} {} ORDER BY {} LIMIT {}", join(table.columns, ", "), table.name, condition,
                       join(key, ", "), rows_at_a_time);
  };
  const std::string first = select("");
  const std::string later = select(fmt::format("WHERE ({}) > ({})", join(key, ", "), placeholders(key.size())));
  for (Statement next{first.c_str()};;) {
    CARBON_ASSIGN(const Rows rows, from.run(next));
    CARBON_TRY(take(rows));
    if (rows.size() < rows_at_a_time) return {};
    next = {later.c_str()};
    for (const std::size_t position : table.key) next.parameters.push_back(rows.back()[position]);
  }
}

Result<void> insert_all(Transaction& to, const TableShape& table, const Rows& rows) {
  const std::string sql = fmt::format("INSERT INTO {} ({}) VALUES ({})", table.name, join(table.columns, ", "),
                                      placeholders(table.columns.size()));
  std::vector<Statement> inserts;
  for (const Row& row : rows) inserts.push_back({sql.c_str(), row});
  CARBON_TRY(to.run_all(inserts));
  return {};
}

}  // namespace carbon::database
