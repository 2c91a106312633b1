#include "syncs/feeds.h"

#include "base/text.h"
#include "connections/scans.h"
#include "sql/dialect.h"

namespace carbon::syncs {
namespace {

using connections::Column;
using connections::Substitute;
using connections::Type;

constexpr std::size_t max_asked_bytes = 4 * mib;

// Beside the table's own columns, a feed has these, and a copy of each column of the key for the row's old one.
constexpr const char* change_column = "_carbon_change";
constexpr const char* kept_column = "_carbon_kept";  ///< a digit for each column
constexpr const char* copies_column = "_carbon_copies";
constexpr const char* number_column = "_carbon_number";
std::string old_column(std::size_t place) { return fmt::format("_carbon_old_{}", place); }

bool is_spelled_here(const Column& column) {
  constexpr auto plain =
      std::to_array<std::string_view>({"bpchar", "citext", "enum", "interval", "json", "jsonb", "name", "numeric",
                                       "text", "time", "timetz", "uuid", "varchar"});
  return column.type != Type::string || std::ranges::contains(plain, column.base_type);
}

void spell_here(const Column& column, std::string& text) {
  if (column.type == Type::boolean) text = text == "t" ? "1" : "0";
  if (column.type == Type::timestamp && text.ends_with("+00")) text.resize(text.size() - 3);
  if (column.type == Type::binary) text.erase(0, 2);
  if (column.base_type == "bpchar") text.resize(without_trailing(text, ' ').size());
}

Result<void> spell_there(connections::Origin& origin, const Column& column, std::span<std::string* const> texts) {
  while (!texts.empty()) {
    std::vector<std::string> literals;
    for (std::size_t bytes = 0; literals.size() < texts.size() && bytes < max_asked_bytes;
         bytes += literals.back().size())
      literals.push_back(origin.quoted_text(*texts[literals.size()]));
    std::size_t done = 0;
    const std::string sql = fmt::format(
        "SELECT {} FROM (SELECT n AS _carbon_n, CAST(v AS {}) AS {} FROM unnest(ARRAY[{}]::text[]) WITH ORDINALITY AS "
        "u (v, n)) t ORDER BY _carbon_n",
        column.value, column.origin_type, origin.quoted_name(column.name), join(literals, ","));
    CARBON_TRY(origin.run(sql, [&](std::span<const connections::Origin::Cell> cells) {
      if (done < literals.size()) *texts[done] = cells.front().value_or("");
      ++done;
      return Result<void>();
    }));
    if (done != literals.size())
      return unprocessable("The origin has not spelled each value of the column {}", column.name);
    texts = texts.subspan(done);
  }
  return {};
}

/// `column` is the table's own, of which the feed has values at that place.
Result<void> spell(connections::Origin& origin, const catalog::Path& coordinate, const Column& column,
                   std::vector<Substitute::Row>& rows, std::size_t place) {
  std::vector<std::string*> texts;
  for (Substitute::Row& row : rows) {
    if (row[place]) texts.push_back(&*row[place]);
  }
  if (!is_spelled_here(column)) CARBON_TRY(spell_there(origin, column, texts));
  for (std::string* text : texts) {
    spell_here(column, *text);
    if (const Result<void> fits = check_value(coordinate, column, *text); !fits)
      return cannot_follow(fits.error().message);
  }
  return {};
}

Substitute::Row feed_row(NetChanges::Change change, std::size_t columns, std::size_t key_columns, std::size_t number) {
  const char* kind = change.old_key ? "update" : "insert";
  if (!change.row) kind = "delete";
  std::string kept(columns, '0');
  for (std::size_t at = 0; change.row && at < change.kept.size(); ++at) kept.at(at) = change.kept[at] ? '1' : '0';
  Substitute::Row row = std::move(change.row).value_or({});
  row.resize(columns);
  if (change.old_key) row.append_range(std::views::as_rvalue(*change.old_key));
  row.resize(columns + key_columns);
  row.insert(row.end(), {kind, kept, std::to_string(change.copies), std::to_string(number)});
  return row;
}

/// What the statements need to know of a table's changes.
struct Applying {
  std::string source;
  std::string target;
  std::vector<std::string> columns;  ///< quoted
  std::vector<std::size_t> key;      ///< places among those
  std::set<std::size_t> kept;        ///< those of which some row keeps its value

  std::string same_key(std::string_view equals) const {
    std::vector<std::string> tests;
    tests.reserve(key.size());
    for (const std::size_t place : key)
      tests.push_back(fmt::format("t.{} {} s.{}", columns[place], equals, old_column(place)));
    return join(tests, " AND ");
  }

  std::string insert(std::string_view verb) const {
    return fmt::format("{0} {1} BY NAME SELECT {2} FROM (SELECT *, unnest(range({3})) FROM {4} WHERE {5} = 'insert')",
                       verb, target, join(columns, ", "), copies_column, source, change_column);
  }

  std::string merge() const {
    std::vector<std::string> sets;
    std::vector<std::string> values;
    for (const auto& [place, column] : std::views::zip(std::views::iota(0UZ), columns)) {
      values.push_back("s." + column);
      sets.push_back(kept.contains(place) ? fmt::format("{0} = CASE WHEN s.{1}[{2}] = '1' THEN t.{0} ELSE s.{0} END",
                                                        column, kept_column, place + 1)
                                          : fmt::format("{0} = s.{0}", column));
    }
    return fmt::format(
        "MERGE INTO {0} AS t USING {1} AS s ON {2} WHEN MATCHED AND s.{3} = 'delete' THEN DELETE WHEN MATCHED THEN "
        "UPDATE SET {4}"
        " WHEN NOT MATCHED AND contains(s.{5}, '1') THEN ERROR 'A row that the origin has updated is missing here; "
        "copy the sync again'"
        " WHEN NOT MATCHED AND s.{3} <> 'delete' THEN INSERT ({6}) VALUES ({7})",
        target, source, same_key("="), change_column, join(sets, ", "), kept_column, join(columns, ", "),
        join(values, ", "));
  }

  /// Of equal rows, only as many go as the origin has lost. The stream can spell those differently, as 1.0 and 1.00.
  std::string delete_copies() const {
    return fmt::format(
        "DELETE FROM {0} AS d USING (SELECT t._file AS f, t._pos AS p FROM {0} AS t JOIN (SELECT {6}, min({4}) AS {4},"
        " sum({5}) AS {5} FROM {1} WHERE {2} = 'delete' GROUP BY ALL) AS s ON {3}"
        " QUALIFY row_number() OVER (PARTITION BY s.{4}) <= s.{5}) AS gone WHERE d._file = gone.f AND d._pos = gone.p",
        target, source, change_column, same_key("IS NOT DISTINCT FROM"), number_column, copies_column,
        join(std::vector(std::from_range, std::views::transform(key, old_column)), ", "));
  }
};

}  // namespace

Result<Delta> delta_of(connections::Origin& origin, const catalog::Path& coordinate, const OriginTable& table,
                       NetChanges::Taken net, const std::string& source, const std::string& target) {
  const std::vector<Column>& columns = table.shape.columns;
  Delta delta{{table.shape}};
  Applying applying{source, target};
  for (const auto& [place, column] : std::views::zip(std::views::iota(0UZ), columns)) {
    applying.columns.push_back(sql::duckdb_dialect.quoted(column.name));
    if (!table.key.empty() && !std::ranges::contains(table.key, column.name)) continue;
    applying.key.push_back(place);
    delta.feed.shape.columns.emplace_back(column).name = old_column(place);
  }
  for (const char* name : {change_column, kept_column})
    delta.feed.shape.columns.push_back({.name = name, .type = Type::string});
  for (const char* name : {copies_column, number_column})
    delta.feed.shape.columns.push_back({.name = name, .type = Type::int64});

  bool changes_rows = false;
  bool inserts = false;
  for (NetChanges::Change& change : net.changes) {
    (change.old_key ? changes_rows : inserts) = true;
    for (std::size_t at = 0; change.row && at < change.kept.size(); ++at) {
      if (change.kept[at]) applying.kept.insert(at);
    }
    delta.feed.rows.push_back(feed_row(std::move(change), columns.size(), applying.key.size(), delta.feed.rows.size()));
  }
  for (std::size_t place = 0; place < columns.size() + applying.key.size(); ++place) {
    const Column& column = columns[place < columns.size() ? place : applying.key[place - columns.size()]];
    CARBON_TRY(spell(origin, coordinate, column, delta.feed.rows, place));
  }

  if (net.is_truncated) {
    delta.statements = {applying.insert("INSERT OVERWRITE")};
  } else if (changes_rows && !table.key.empty()) {
    delta.statements = {applying.merge()};
  } else {
    if (changes_rows) delta.statements.push_back(applying.delete_copies());
    if (inserts) delta.statements.push_back(applying.insert("INSERT INTO"));
  }
  return delta;
}

}  // namespace carbon::syncs
