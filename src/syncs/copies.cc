#include "syncs/copies.h"

#include "base/text.h"
#include "connections/tables.h"
#include "sql/composer.h"
#include "tables/typed_names.h"

namespace carbon::syncs {
namespace {

using connections::Origin;
using connections::PostgresSession;

std::string quoted(const std::string& name) { return sql::duckdb_dialect.quoted(name); }

std::vector<std::string> quoted(const std::vector<std::string>& names) {
  return {std::from_range, std::views::transform(names, [](const std::string& name) { return quoted(name); })};
}

const Followed* followed_in(const Sync& sync, const std::string& name) {
  const auto found = std::ranges::find(sync.position.tables, name, &Followed::name);
  return found != sync.position.tables.end() ? &*found : nullptr;
}

/// Null if it is to be created.
Result<catalog::TablePtr> target_for(const catalog::View& view, const Sync& sync, const std::string& name) {
  const Followed* before = followed_in(sync, name);
  catalog::TablePtr table = before != nullptr ? view.state().table(before->target.value_or({})) : nullptr;
  if (!table || table->stage != catalog::Stage::live) {
    const catalog::TableName wanted{sync.definition.target(), name};
    table = view.resolve(wanted);
    if (!table) return table;
    if (!sync.definition.replace)
      return cannot_follow(concat(
          wanted.text(), " exists already. Choose another namespace, or let the sync take it over with --replace"));
  }
  return view.find_table(catalog::Kind::table, table->id, access::Privilege::table_write_data);
}

/// A transaction that commits late can bring a value below the highest that has been seen. PostgreSQL tells which were
/// under way, so the cursor waits for those.
Result<void> move_cursor(Origin& origin, const Sync& sync, const OriginTable& now, Followed& table) {
  const auto column = std::ranges::find(now.shape.columns, sync.definition.cursor, &connections::Column::name);
  const std::string name = origin.quoted_name(column->name);
  std::optional<std::string> highest;
  CARBON_TRY(origin.run(fmt::format("SELECT {0} FROM (SELECT max({1}) AS {1} FROM {2}) t", column->value, name,
                                    origin.full_name(now.shape.table)),
                        [&](std::span<const Origin::Cell> cells) {
                          highest = cells.front();
                          return highest ? check_value(sync.coordinate_of(table.name), *column, *highest)
                                         : Result<void>();
                        }));
  std::int64_t oldest_xid = 0;
  std::int64_t next_xid = 0;
  if (auto* postgres = dynamic_cast<PostgresSession*>(&origin)) {
    // Transactions from the snapshot's xmax on can be under way too, so the next id is asked for by its age.
    CARBON_ASSIGN(
        const auto rows,
        postgres->query("SELECT x, x::text::bigint + age(xid(x)) FROM pg_snapshot_xmin(pg_current_snapshot()) x"));
    oldest_xid = parse_integer(rows.at(0).at(0)).value_or(0);
    next_xid = parse_integer(rows[0].at(1)).value_or(0);
  }
  if (table.next_cursor && table.awaited_xid <= oldest_xid)
    table.cursor = std::exchange(table.next_cursor, std::nullopt);
  if (oldest_xid == next_xid) table.cursor = highest;
  if (!table.next_cursor && table.cursor != highest)
    std::tie(table.next_cursor, table.awaited_xid) = std::pair(highest, next_xid);
  return {};
}

std::string merge_by_cursor(const Run& run, const Followed& table, const std::string& target,
                            std::vector<sql::Parameter>& parameters) {
  const std::string& cursor = run.sync.definition.cursor.value();
  std::string filter;
  if (table.cursor) {
    const std::string& type =
        table.types.at(static_cast<std::size_t>(std::ranges::find(table.columns, cursor) - table.columns.begin()));
    parameters.emplace_back(fmt::format("p{}", parameters.size()), table.cursor, to_upper(type));
    filter = fmt::format(" WHERE {0} >= :{1} OR {0} IS NULL", quoted(cursor), parameters.back().name);
  }
  const auto each = [](const std::vector<std::string>& columns, fmt::format_string<const std::string&> form,
                       std::string_view between) {
    return join(std::vector(std::from_range,
                            std::views::transform(
                                quoted(columns), [&](const std::string& column) { return fmt::format(form, column); })),
                between);
  };
  return fmt::format(
      "MERGE INTO {} AS t USING (SELECT * FROM {}{}) AS s ON {} WHEN MATCHED AND ({}) THEN UPDATE SET {} WHEN NOT "
      "MATCHED THEN INSERT ({}) VALUES ({})",
      target, run.source_sql(table.name), filter, each(table.key, "t.{0} = s.{0}", " AND "),
      each(table.columns, "t.{0} IS DISTINCT FROM s.{0}", " OR "), each(table.columns, "{0} = s.{0}", ", "),
      each(table.columns, "{}", ", "), each(table.columns, "s.{}", ", "));
}

/// Gives false if the tables need a whole copy.
Result<bool> follow_cursors(Run& run, const catalog::View& view, Origin& origin, const std::string& snapshot,
                            Sync next) {
  std::vector<std::string> statements;
  std::vector<sql::Parameter> parameters;
  bool needs_copy = false;
  for (Followed& table : next.position.tables) {
    CARBON_ASSIGN(const OriginTable now, inspect(origin, run.sync, table.name, Published::not_yet));
    CARBON_ASSIGN(const Drift drift, drift_of(run.sync, table, now));
    needs_copy = needs_copy || drift != Drift::none;
    CARBON_ASSIGN(const std::string target, Run::target_sql(view, table));
    statements.push_back(merge_by_cursor(run, table, target, parameters));
    CARBON_TRY(move_cursor(origin, run.sync, now, table));
  }
  if (needs_copy) return false;
  CARBON_ASSIGN(next.note, note_on_new_tables(origin, run.sync));
  CARBON_TRY(run.apply(statements, std::move(parameters), {.snapshot = snapshot}, std::move(next)));
  return true;
}

}  // namespace

Result<std::vector<OriginTable>> tables_to_copy(const catalog::View& view, const Sync& sync, Origin& origin,
                                                Published published) {
  // A sync of a schema needs all of it, so it tells nobody of tables that they cannot see.
  CARBON_TRY(connections::authorize(view, sync.definition.origin(), access::Privilege::table_read_data));
  CARBON_ASSIGN(const std::vector<std::string> names, list_tables(origin, sync));
  if (names.empty())
    return cannot_follow(concat(sync.definition.from, " has no table that the connection's user can read"));
  const std::size_t most = view.context().limits().max_transaction_tables;
  if (names.size() > most)
    return cannot_follow(fmt::format("{} has {} tables, and one commit takes max_transaction_tables, which is {}",
                                     sync.definition.from, names.size(), most));
  CARBON_TRY(login_of(view, sync, names));
  std::vector<OriginTable> tables;
  for (const std::string& name : names) {
    CARBON_ASSIGN(tables.emplace_back(), inspect(origin, sync, name, published));
    CARBON_TRY(target_for(view, sync, name));
  }
  return tables;
}

Result<void> copy_whole(Run& run, const std::string& snapshot, Sync next) {
  CARBON_ASSIGN(const catalog::Context context, run.as_owner());
  CARBON_ASSIGN(const catalog::View view, context.view());
  std::vector<std::string> statements;
  for (Followed& table : next.position.tables) {
    CARBON_ASSIGN(const catalog::TablePtr target, target_for(view, run.sync, table.name));
    const catalog::TableName name =
        target ? view.name_of(*target) : catalog::TableName{run.sync.definition.target(), table.name};
    const Followed* before = followed_in(run.sync, table.name);
    if (target) std::tie(table.target, table.written_ms) = std::pair(target->id, target->facts.written_ms);
    // To overwrite it keeps the partitioning and the order that it has been given.
    const bool has_its_columns = target && before != nullptr && before->target == target->id &&
                                 before->columns == table.columns && before->types == table.types &&
                                 before->schema_id == target->facts.schema_id;
    if (target) table.schema_id = table.checked_schema_id = target->facts.schema_id;
    const std::string into = concat(join(quoted(name.space), "."), ".", quoted(name.leaf));
    const std::string rows = concat("SELECT ", join(quoted(table.columns), ", "), " FROM ", run.source_sql(table.name));
    statements.push_back(has_its_columns
                             ? concat("INSERT OVERWRITE ", into, " ", rows)
                             : concat(target ? "CREATE OR REPLACE" : "CREATE", " TABLE ", into, " AS ", rows));
  }
  next.wants_copy = false;
  next.note.reset();
  return run.apply(statements, {}, {.snapshot = snapshot}, std::move(next));
}

Result<void> run_by_queries(Run& run) {
  CARBON_ASSIGN(const catalog::Context context, run.as_owner());
  CARBON_ASSIGN(const catalog::View view, context.view());
  const bool follows = run.sync.definition.mode == Mode::cursor && !run.sync.wants_copy;
  const std::vector names(std::from_range, std::views::transform(run.sync.position.tables, &Followed::name));
  CARBON_ASSIGN(Origin::Login login, login_of(view, run.sync, follows ? names : std::vector<std::string>()));
  login.use = Origin::Use::scan;  // finding the highest cursor can take as long
  login.still_wanted = run.guard();
  Sync next = run.sync;
  next.current_ms = run.now_ms();
  CARBON_ASSIGN(const std::unique_ptr<Origin> origin, Origin::open(std::move(login)));
  auto* postgres = dynamic_cast<PostgresSession*>(origin.get());
  CARBON_ASSIGN(const std::string snapshot, postgres != nullptr ? postgres->export_snapshot() : std::string());
  if (follows) {
    CARBON_ASSIGN(const bool is_done, follow_cursors(run, view, *origin, snapshot, next));
    if (is_done) return {};
  }
  CARBON_ASSIGN(const std::vector<OriginTable> tables, tables_to_copy(view, run.sync, *origin, Published::not_yet));
  next.position.tables.clear();
  for (const OriginTable& table : tables) {
    Followed& cursors = next.position.tables.emplace_back(table.followed());
    if (run.sync.definition.cursor) CARBON_TRY(move_cursor(*origin, run.sync, table, cursors));
  }
  return copy_whole(run, snapshot, std::move(next));
}

Result<std::optional<std::string>> note_on_new_tables(Origin& origin, const Sync& sync) {
  CARBON_ASSIGN(std::vector<std::string> names, list_tables(origin, sync));
  std::erase_if(names, [&](const std::string& name) { return followed_in(sync, name) != nullptr; });
  if (names.empty()) return std::nullopt;
  return fmt::format("The origin has {} more {}, such as {}; copy the sync again to follow all", names.size(),
                     names.size() == 1 ? "table" : "tables", names.front());
}

}  // namespace carbon::syncs
