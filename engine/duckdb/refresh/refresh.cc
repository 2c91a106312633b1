#include "engine/duckdb/refresh/refresh.h"

#include "base/codec.h"
#include "base/text.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/refresh/increment.h"
#include "engine/duckdb/refresh/kept_rows.h"

namespace carbon::engine::duck {
namespace {

Result<void> answer_with_shape(const Work& work) {
  Names names(work.transaction);
  const Rewriting typed = with_duckdb_names(Rewriting(with_plain_spaces(work.query.text)));
  CARBON_ASSIGN(const Translation alone, Translation::of(typed, work.query, names));
  if (alone.verb != Verb::read || alone.shows_plan) return bad_request("A materialized view is a query");
  if (alone.has_open_pivot) return bad_request("A materialized view's columns are fixed, so its PIVOT needs an IN");
  // A subquery names its columns as a table does.
  CARBON_ASSIGN(const Translation query,
                Translation::of(typed.part(0, typed.text().size(), "SELECT * FROM (", "\n)"), work.query, names));
  return work.in_statement(names, &query, [&](Statement& statement) -> Result<void> {
    CARBON_ASSIGN(const sql::Shape shape, inspect_query(statement, query.sql()));
    return work.answer(std::vector{std::pair(std::string("shape"), std::vector{json::serialize(json::write(shape))})});
  });
}

Result<NamedCounts> count_failures(const Work& work, const std::string& gates) {
  if (gates.empty()) return NamedCounts{{"failures", 0}};
  Names names(work.transaction);
  CARBON_ASSIGN(const Translation query, translate_part(work, gates, names));
  NamedCounts counts;
  CARBON_TRY(work.in_statement(names, nullptr, [&](Statement&) -> Result<void> {
    CARBON_ASSIGN(const auto rows, work.connection.query(query.sql(), {}, Connection::Streamed::no));
    CARBON_ASSIGN(const auto chunk, rows->next());
    for (const duckdb::Vector& column : chunk->data)
      counts.emplace_back("failures", column.GetValue(0).GetValue<std::int64_t>());
    return {};
  }));
  return counts;
}

}  // namespace

Result<void> run_refresh(const Work& work) {
  const sql::Refresh& refresh = work.query.refresh.value();
  if (refresh.inspects) return answer_with_shape(work);
  lake::Wanted wanted;
  for (const sql::Refresh::Source& source : refresh.sources) wanted[source.name] = lake::History::yes;
  for (const sql::Refresh::Output& output : refresh.outputs) wanted[output.table] = lake::History::no;
  CARBON_TRY(work.transaction.resolve(wanted));
  work.transaction.summary[std::string(sql::refresh_state_key)] = refresh.state;
  const auto write = [&] -> Result<void> {
    for (const sql::Refresh::Output& output : refresh.outputs) {
      CARBON_TRY(refresh.is_incremental
                     ? apply_changes(work, output)
                     : run_in_block(work, with_plain_spaces(concat(output.write, " ", output.query))));
    }
    return {};
  };
  CARBON_TRY(refresh.kept_rows.empty() ? write() : with_kept_rows(work, refresh.kept_rows, write));
  CARBON_ASSIGN(const NamedCounts failures, count_failures(work, refresh.gates));
  if (std::ranges::any_of(std::views::values(failures), [](std::int64_t count) { return count > 0; })) {
    work.transaction.discard();
  } else {
    CARBON_TRY(work.transaction.commit());
  }
  return work.answer(failures);
}

}  // namespace carbon::engine::duck
