#include "sql/one_row.h"

#include <future>
#include <ranges>

#include "base/text.h"
#include "sql/results.h"

namespace carbon::sql {
namespace {

Result<Statement> await_end(StatementRunner& statements, const catalog::Context& context, Statement statement,
                            const Guard& still_wanted) {
  while (!statement.ended_ms) {
    const auto woken = std::make_shared<std::promise<void>>();
    statements.await(statement, std::chrono::seconds(1), [woken] { woken->set_value(); });
    woken->get_future().wait();
    CARBON_ASSIGN(statement, read_again(context.catalog().database, statement));
    if (!statement.ended_ms) CARBON_TRY(still_wanted());
  }
  return statement;
}

}  // namespace

Result<std::map<std::string, std::int64_t>> run_for_numbers(StatementRunner& statements,
                                                            const catalog::Context& context, Query query,
                                                            const Engine& engine, const Guard& still_wanted) {
  CARBON_ASSIGN(const Statement submitted, statements.submit(context, std::move(query), engine));
  const Result<Statement> ended = await_end(statements, context, submitted, still_wanted);
  if (!ended) {
    CARBON_TRY(statements.cancel(context, submitted.id.text()));
    return Failure(ended.error());
  }
  if (ended->fault) return Failure(*ended->fault);

  const auto& chunks = ended->manifest->chunks;
  if (chunks.size() != 1 || chunks.front().rows != 1) return unprocessable("The statement did not give one row");
  CARBON_ASSIGN(const std::string chunk, read_chunk(context, *ended, 0));
  CARBON_ASSIGN(const json::Value rows, json::parse_stored(chunk));
  std::map<std::string, std::int64_t> numbers;
  for (const auto& [column, cell] : std::views::zip(ended->manifest->columns, rows.at(0).as_array())) {
    const auto number = cell.is_string() ? parse_integer(cell.get_string()) : std::nullopt;
    if (number) numbers.emplace(column.at("name").as_string(), *number);
  }
  return numbers;
}

}  // namespace carbon::sql
