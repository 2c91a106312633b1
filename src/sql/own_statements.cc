#include "sql/own_statements.h"

#include <future>
#include <ranges>

#include "base/text.h"
#include "sql/results.h"

namespace carbon::sql {

Result<Statement> collect(StatementRunner& statements, const catalog::Context& context, const Statement& sent,
                          const Failure& too_late) {
  Result<Statement> now = read_again(context.catalog().database, sent);
  if (now && now->ended_ms) return now;
  CARBON_TRY(statements.cancel(context, sent.id.text()));
  return now ? too_late : now;
}

Result<json::Array> read_rows(const catalog::Context& context, const Statement& ended, std::size_t chunk) {
  if (ended.fault) return Failure(*ended.fault);
  CARBON_ASSIGN(json::Value rows, read_chunk(context, ended, chunk).and_then(json::parse_stored));
  return std::move(rows.as_array());
}

Result<Statement> run_to_end(StatementRunner& statements, const catalog::Context& context, Query query,
                             const Engine& engine, const Guard& still_wanted) {
  CARBON_ASSIGN(const Statement sent, statements.submit(context, std::move(query), engine));
  return await_end(statements, context, sent, still_wanted);
}

Result<Statement> await_end(StatementRunner& statements, const catalog::Context& context, const Statement& sent,
                            const Guard& still_wanted) {
  while (true) {
    const auto woken = std::make_shared<std::promise<void>>();
    statements.await(sent, std::chrono::seconds(1), [woken] { woken->set_value(); });
    woken->get_future().wait();
    Result<Statement> now = read_again(context.catalog().database, sent);
    if (now && now->ended_ms) return now;
    const Result<void> goes_on = now ? still_wanted() : Failure(now.error());
    if (!goes_on) return collect(statements, context, sent, Failure(goes_on.error()));
  }
}

Result<std::map<std::string, std::int64_t>> read_numbers(const catalog::Context& context, const Statement& ended) {
  CARBON_ASSIGN(const json::Array rows, read_rows(context, ended));
  if (rows.size() != 1 || ended.manifest->chunks.size() != 1)
    return unprocessable("The statement did not give one row");
  std::map<std::string, std::int64_t> numbers;
  for (const auto& [column, cell] : std::views::zip(ended.manifest->columns, rows.front().as_array())) {
    const auto number = cell.is_string() ? parse_integer(cell.get_string()) : std::nullopt;
    if (number) numbers.emplace(column.at("name").as_string(), *number);
  }
  return numbers;
}

Result<std::map<std::string, std::int64_t>> run_for_numbers(StatementRunner& statements,
                                                            const catalog::Context& context, Query query,
                                                            const Engine& engine, const Guard& still_wanted) {
  CARBON_ASSIGN(const Statement ended, run_to_end(statements, context, std::move(query), engine, still_wanted));
  return read_numbers(context, ended);
}

}  // namespace carbon::sql
