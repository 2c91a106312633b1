#include "engine/duckdb/refresh/increment.h"

#include <duckdb/main/client_context.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/planner.hpp>

#include "base/text.h"
#include "engine/duckdb/lineage/plans.h"
#include "engine/duckdb/parser.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/refresh/merging.h"
#include "engine/duckdb/refresh/terms.h"
#include "engine/duckdb/write/finish.h"

namespace carbon::engine::duck {
namespace {

/// What has to be read more than once. It spills.
constexpr std::string_view worked_out = "temp.main.carbon_refresh";

Result<void> in_transaction(Statement& statement, const std::function<void()>& work) {
  try {
    statement.context.RunFunctionInTransaction(work);
  } catch (const duckdb::Exception& exception) {
    return unprocessable("{}", exception.what());
  }
  return {};
}

bool has_floats(const iceberg::Type& type) {
  return is_floating(type.kind) || std::ranges::any_of(type.fields, has_floats, &iceberg::Field::type);
}

class Increment {
 public:
  Increment(Connection& connection, Statement& statement, const lake::Table& target, const Terms& terms,
            sql::Shape shape)
      : connection_(connection),
        statement_(statement),
        terms_(terms),
        shape_(std::move(shape)),
        table_(table_text(target.name)),
        fields_(target.head().schema->fields) {}
  Increment(const Increment&) = delete;
  ~Increment() { std::ignore = connection_.run(concat("DROP TABLE IF EXISTS ", worked_out)); }

  Result<void> run() {
    statement_.own_plan = std::bind_front(&Terms::changed_rows, &terms_, std::cref(shape_));
    if (shape_.has_groups) return change_groups();
    return terms_.has_removals() ? change_rows() : insert(concat("SELECT ", columns(), " FROM ", plan_function));
  }

 private:
  /// `pattern` has `{0}` for a column's number, `{1}` for its type, and `{2}` for its name in the view.
  std::string columns(std::string_view pattern = "c{0}") const {
    std::vector<std::string> parts;
    parts.reserve(fields_.size());
    for (std::size_t at = 0; at < fields_.size(); ++at)
      parts.push_back(
          fmt::format(fmt::runtime(pattern), at, shape_.columns.at(at).type, quoted_name(fields_[at].name)));
    return join(parts, ", ");
  }

  std::string old_rows() const {
    return concat("(SELECT ", columns("{2} AS c{0}"), ", _carbon_file AS file, _pos AS place FROM ", table_, ")");
  }

  Result<void> insert(const std::string& query) { return connection_.run(concat("INSERT INTO ", table_, " ", query)); }
  Result<void> keep(const std::string& query) {
    return connection_.run(concat("CREATE OR REPLACE TEMP TABLE ", worked_out, " AS ", query));
  }

  Result<std::vector<std::int64_t>> numbers(const std::string& query) {
    CARBON_ASSIGN(const auto rows, connection_.query(query, {}, Connection::Streamed::no));
    CARBON_ASSIGN(const auto chunk, rows->next());
    std::vector<std::int64_t> row;
    for (const duckdb::Vector& column : chunk->data) row.push_back(column.GetValue(0).GetValue<std::int64_t>());
    return row;
  }

  /// The query gives `file` and `place`. This gives how many rows it had.
  Result<std::int64_t> remove(const std::string& query) {
    CARBON_ASSIGN(const auto rows, connection_.query(query, {}, Connection::Streamed::yes));
    std::int64_t count = 0;
    while (true) {
      CARBON_ASSIGN(const auto chunk, rows->next());
      if (!chunk) return count;
      std::vector<std::pair<std::uint64_t, std::uint64_t>> places;
      for (const auto file : chunk->data[0].Values<std::uint64_t>()) places.emplace_back(file.GetValue(), 0);
      auto next = places.begin();
      for (const auto place : chunk->data[1].Values<std::int64_t>())
        (next++)->second = static_cast<std::uint64_t>(place.GetValue());
      count += static_cast<std::int64_t>(statement_.write->remove(places, Write::Removal::deletion));
    }
  }

  /// How many of the kept rows meet the condition, and which of those columns can be null in them. A nested value
  /// counts as such, since it can have a null inside.
  Result<std::pair<std::int64_t, std::vector<bool>>> survey(std::span<const std::size_t> places,
                                                            std::string_view condition) {
    std::string counts = "count(*)";
    for (const std::size_t at : places) counts += fmt::format(", count(c{})", at);
    CARBON_ASSIGN(const auto row, numbers(concat("SELECT ", counts, " FROM ", worked_out, " WHERE ", condition)));
    std::vector<bool> has_nulls;
    for (const auto& [at, count] : std::views::zip(places, std::views::drop(row, 1)))
      has_nulls.push_back(count < row[0] || fields_[at].type.is_nested());
    return std::pair(row[0], std::move(has_nulls));
  }

  /// Equal rows are alike, so any of them may go.
  Result<void> change_rows() {
    std::string keys = columns("CAST(c{0} AS {1}) AS c{0}");
    std::vector<std::string> matches;
    for (std::size_t at = 0; at < fields_.size(); ++at) {
      // The two zeros are equal, and not the same.
      if (!has_floats(fields_[at].type)) continue;
      const auto zeros_of = [&](std::string_view table) {
        return fields_[at].type.is_nested() ? fmt::format("CAST({}c{} AS VARCHAR)", table, at)
                                            : fmt::format("({0}c{1} = 0 AND signbit({0}c{1}))", table, at);
      };
      keys += fmt::format(", {} AS z{}", zeros_of(""), at);
      matches.push_back(concat(zeros_of("v."), " IS NOT DISTINCT FROM ", zeros_of("d.")));
    }
    CARBON_TRY(keep(concat("SELECT ", keys, ", CAST(sum(sign) AS BIGINT) AS net FROM ", plan_function,
                           " GROUP BY ALL HAVING sum(sign) <> 0")));
    const std::vector places(std::from_range, std::views::iota(0UZ, fields_.size()));
    CARBON_ASSIGN(const auto going, survey(places, "net < 0"));
    if (going.first > 0) {
      matches.reserve(matches.size() + places.size());
      for (const std::size_t at : places)
        matches.push_back(fmt::format("v.c{0} {1} d.c{0}", at, going.second[at] ? "IS NOT DISTINCT FROM" : "="));
      CARBON_ASSIGN(const auto wanted, numbers(concat("SELECT -sum(net) FROM ", worked_out, " WHERE net < 0")));
      CARBON_ASSIGN(const std::int64_t removed,
                    remove(concat("SELECT v.file, v.place FROM ", old_rows(), " AS v JOIN ", worked_out, " AS d ON ",
                                  join(matches, " AND "),
                                  " WHERE d.net < 0 QUALIFY row_number() OVER (PARTITION BY d.rowid) <= -d.net")));
      if (removed != wanted[0]) return unprocessable("The view lacks a row that the changes take away");
    }
    return insert(
        concat("SELECT ", columns(), " FROM (SELECT *, unnest(range(net)) FROM ", worked_out, " WHERE net > 0)"));
  }

  Result<void> change_groups() {
    CARBON_TRY(keep(touched_groups(shape_, plan_function, old_rows())));
    CARBON_TRY(remove(concat("SELECT file, place FROM ", worked_out,
                             " WHERE place IS NOT NULL AND (is_in_doubt OR differs OR NOT stays)")));
    if (shape_.merges)
      CARBON_TRY(
          insert(concat("SELECT ", columns(), " FROM ", worked_out, " WHERE stays AND differs AND NOT is_in_doubt")));
    if (shape_.merges && !terms_.has_removals()) return {};  // only a removal leaves a group in doubt
    std::vector<std::size_t> keys;
    std::vector<std::string> names;
    for (std::size_t at = 0; at < fields_.size(); ++at) {
      if (shape_.columns[at].role != sql::Shape::Role::key) continue;
      keys.push_back(at);
      names.push_back(fmt::format("c{}", at));
    }
    CARBON_ASSIGN(const auto in_doubt, survey(keys, "is_in_doubt"));
    if (in_doubt.first == 0) return {};
    if (keys.empty()) return unprocessable("Its one row does not follow from the changes alone");
    const std::string wanted = concat("SELECT ", join(names, ", "), " FROM ", worked_out, " WHERE is_in_doubt");
    statement_.own_plan = [&](duckdb::Binder& binder) { return terms_.only_groups(binder, wanted, in_doubt.second); };
    return insert(concat("FROM ", plan_function));
  }

  Connection& connection_;
  Statement& statement_;
  const Terms& terms_;
  const sql::Shape shape_;
  const std::string table_;
  const std::vector<iceberg::Field>& fields_;
};

Result<void> apply_in(const Work& work, Statement& statement, const lake::Table& target, const std::string& sql) {
  CARBON_TRY(target.check_unrestricted("refresh"));
  CARBON_ASSIGN(sql::Shape shape, inspect_query(statement, sql));
  if (!shape.whole_because.empty()) return unprocessable("{}", shape.whole_because);
  std::optional<Terms> terms;
  CARBON_TRY(in_transaction(statement, [&] {
    // The audit and the lineage are those of the whole query.
    duckdb::Planner planner(statement.context);
    planner.CreatePlan(statement_in(concat("INSERT INTO ", table_text(target.name), " ", sql)));
    note_plan(statement, *planner.plan);
    statement.exposed.reset();
    statement.write = std::make_unique<Write>(statement.source_of(target, target.head()));
    terms.emplace(statement, sql);
  }));
  CARBON_TRY(Increment(work.connection, statement, target, *terms, std::move(shape)).run());
  if (!statement.write->removed.empty()) statement.command = "merge";
  work.transaction.derivations.add(target, derivation_of(statement));
  return finish_write(work.connection, statement);
}

}  // namespace

Result<sql::Shape> inspect_query(Statement& statement, const std::string& sql) {
  sql::Shape shape;
  CARBON_TRY(in_transaction(statement, [&] { shape = shape_of(statement.context, sql); }));
  return shape;
}

Result<Translation> translate_part(const Work& work, const std::string& query, Names& names) {
  return Translation::of(with_duckdb_names(Rewriting(with_plain_spaces(query))), work.query, names);
}

Result<void> apply_changes(const Work& work, const sql::Refresh::Output& output) {
  Names names(work.transaction);
  CARBON_ASSIGN(const Translation query, translate_part(work, output.query, names));
  CARBON_ASSIGN(const Names::Found found, names.find(catalog::TypedName::exactly(output.table)));
  if (!std::holds_alternative<lake::Table>(*found.object)) return unprocessable("A view has just taken its name");
  return work.in_statement(names, nullptr, [&](Statement& statement) {
    statement.shadowed_words = query.shadowed_words;
    return apply_in(work, statement, std::get<lake::Table>(statement.objects.at(found.name)), query.sql());
  });
}

}  // namespace carbon::engine::duck
