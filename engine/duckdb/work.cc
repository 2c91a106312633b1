#include "engine/duckdb/work.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/lineage/plans.h"
#include "engine/duckdb/overwrite.h"
#include "engine/duckdb/own_statements.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/rows.h"
#include "engine/duckdb/write/erasure.h"
#include "engine/duckdb/write/finish.h"
#include "engine/results/arrow_result.h"

namespace carbon::engine::duck {
namespace {

enum class Place : std::uint8_t { alone, in_block, last_in_block, in_open_transaction };

bool commits(Place place) { return place == Place::alone || place == Place::last_in_block; }

/// A statement that DuckDB runs.
struct Plan {
  Translation translation;
  std::optional<Translation> deletion;
  iceberg::FileChange::Replaces replaces;
  Comments comments;
};

Result<Plan> plan_of(const Rewriting& typed, const sql::Query& query, Names& names) {
  Comments comments;
  CARBON_ASSIGN(const Rewriting statement, with_duckdb_clauses(with_duckdb_names(typed), comments));
  CARBON_ASSIGN(const Overwrite overwrite, read_overwrite(statement, query, names));
  std::optional<Translation> deletion;
  if (overwrite.deletion) {
    CARBON_ASSIGN(deletion, Translation::of(*overwrite.deletion, query, names));
  }
  CARBON_ASSIGN(Translation translation, Translation::of(overwrite.insert, query, names));
  return Plan{std::move(translation), std::move(deletion), overwrite.replaces, std::move(comments)};
}

/// By IF EXISTS or IF NOT EXISTS.
bool is_passed_over(const Translation& statement, const Error& error) {
  return statement.is_conditional &&
         error.kind == (statement.verb == Verb::create_table ? ErrorKind::already_exists : ErrorKind::not_found);
}

Result<void> drain(Rows& rows) {
  while (true) {
    CARBON_ASSIGN(const auto chunk, rows.next());
    if (!chunk) return {};
  }
}

Result<void> run_plan(const Work& work, const Plan& plan, Place place, Statement& statement) {
  const Translation& translation = plan.translation;
  if (work.query.only_reads && translation.verb != Verb::read && !statement.only_explains)
    return bad_request("This write is spelled like a query; begin it with its verb");
  statement.only_explains = statement.only_explains || work.query.only_describes;
  statement.command = plan.deletion ? plan.deletion->command : translation.command;
  statement.comments = plan.comments;
  statement.target = translation.target;
  statement.is_traced = !statement.only_explains && !work.transaction.catalog.is_for_build();
  if (const auto target = statement.objects.find(translation.target);
      target != statement.objects.end() && std::holds_alternative<lake::Table>(target->second) &&
      (plan.deletion || plan.replaces != iceberg::FileChange::Replaces::nothing))
    CARBON_TRY(std::get<lake::Table>(target->second).check_unrestricted("overwrite"));
  statement.is_in_block = place != Place::alone;
  if (translation.replaces && statement.objects.contains(translation.target))
    statement.replaced = std::get_if<lake::Table>(&statement.objects.at(translation.target));
  statement.tracks_reads = statement.is_in_block || !statement.command.empty() || statement.replaced != nullptr ||
                           plan.replaces != iceberg::FileChange::Replaces::nothing;
  if (work.query.only_describes) {
    CARBON_ASSIGN(const auto description, work.connection.describe(translation.sql(), translation.values.size()));
    return copy_description(*description, translation.parameter_names, work.results);
  }
  if (plan.deletion && !statement.only_explains) {
    const auto deleted = work.connection.query(plan.deletion->sql(), plan.deletion->values, Connection::Streamed::no);
    if (!deleted) return Failure(plan.deletion->explain(deleted.error()));
  }
  const bool reads = translation.verb == Verb::read;
  // A block's last statement must have run whole before the commit, and gives its rows only after.
  CARBON_ASSIGN(const auto rows, work.connection.query(translation.sql(), translation.values,
                                                       Connection::Streamed{reads && place != Place::last_in_block}));
  if (place == Place::in_block) CARBON_TRY(drain(*rows));
  if (place == Place::in_open_transaction) CARBON_TRY(copy_rows(*rows, reads, work.results));
  if (statement.tracks_reads)
    statement.note_reads(statement.command.empty() || !statement.write ? nullptr : statement.write->target.get());
  if (statement.write && !statement.only_explains) {
    statement.write->change.replaces = plan.replaces;
    const lake::Table& written = statement.write->target->table;
    if (work.query.purpose == sql::Purpose::sync) CARBON_TRY(written.check_unrestricted("sync"));
    work.transaction.derivations.add(written, work.query.purpose == sql::Purpose::sync
                                                  ? copy_of(*work.foreign.only_table(), statement)
                                                  : derivation_of(statement));
    CARBON_TRY(finish_write(work.connection, statement));
  }
  if (!commits(place)) return {};
  CARBON_TRY(work.transaction.commit());
  // A definition gives a column, and no row.
  return copy_rows(*rows, reads, work.results);
}

/// A MERGE's stars go by name, as on Spark, if the source's columns all have names of the table's. If not they go by
/// place, as on DuckDB.
Rewriting with_stars_settled(const Work& work, const Rewriting& typed, Names& names) {
  const std::optional<Rewriting> by_name = with_stars_by_name(typed);
  if (!by_name) return typed;
  sql::Reader reader = by_name->reader();
  reader.take_any({"explain analyze", "explain"});
  const Result<void> binds =
      plan_of(by_name->part(reader.peek().start, by_name->text().size(), "EXPLAIN "), work.query, names)
          .and_then([&](const Plan& plan) {
            return work.in_statement(names, &plan.translation, [&](Statement&) {
              return work.connection.query(plan.translation.sql(), plan.translation.values, Connection::Streamed::no)
                  .transform([](const auto&) {});
            });
          });
  return binds ? *by_name : typed;
}

Result<void> run_statement(const Work& work, const Rewriting& typed, Place place) {
  Names names(work.transaction);
  CARBON_ASSIGN(const Plan plan, plan_of(with_stars_settled(work, typed, names), work.query, names));
  const Result<void> done = work.in_statement(names, &plan.translation, [&](Statement& statement) -> Result<void> {
    if (!work.query.is_secret()) return run_plan(work, plan, place, statement);
    statement.tracks_reads = true;
    if (work.query.purpose == sql::Purpose::erasure_texts) {
      CARBON_ASSIGN(std::vector<std::string> texts, texts_to_erase(work.connection, statement, plan.translation));
      return work.answer(std::vector{std::pair(std::string("text"), std::move(texts))});
    }
    CARBON_ASSIGN(const NamedCounts counts, erase_rows(work.connection, statement, plan.translation,
                                                       work.query.purpose == sql::Purpose::erasure));
    CARBON_TRY(work.transaction.commit());
    return work.answer(counts);
  });
  if (done || !is_passed_over(plan.translation, done.error())) return done;
  return commits(place) ? work.transaction.commit() : Result<void>();
}

Result<void> check_fits_block(const Rewriting& statement) {
  sql::Reader reader = statement.reader();
  const sql::Reader at_start = reader;
  const bool changes_refs = reader.take("alter table") && reader.name("") &&
                            reader.take_any({"create", "replace", "drop branch", "drop tag"});
  reader = at_start;
  if (!changes_refs && !is_own_statement(statement) &&
      !reader.take_any({"begin", "comment", "commit", "describe history", "grant", "refresh", "restore", "revoke",
                        "rollback", "show", "undrop"}))
    return {};
  return at_start.refuse(
      "A block takes queries, writes, CREATE TABLE, and an ALTER TABLE of columns, layout or properties; send this "
      "statement by itself");
}

template <class Builder, class Values>
Result<void> answer_with(ResultWriter& results, const std::vector<std::pair<std::string, Values>>& columns) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const auto& [name, values] : columns) {
    Builder builder;
    CARBON_TRY(from_arrow(builder.AppendValues(values)));
    CARBON_ASSIGN(arrays.emplace_back(), from_arrow(builder.Finish()));
    fields.push_back(arrow::field(name, arrays.back()->type()));
  }
  return results.add(*arrow::RecordBatch::Make(arrow::schema(fields), arrays.front()->length(), arrays));
}

}  // namespace

Result<void> Work::in_statement(const Names& names, const Translation* translation,
                                const std::function<Result<void>(Statement&)>& run) const {
  foreign.begin_statement();
  Statement statement(connection.context(), transaction, files);
  statement.objects = names.objects();
  statement.prunes = query.prunes;
  statement.reads_changes = query.purpose == sql::Purpose::catch_up;
  if (query.refresh) statement.refresh = &*query.refresh;
  if (translation != nullptr) {
    statement.shadowed_words = translation->shadowed_words;
    statement.only_explains = translation->only_explains;
    statement.shows_plan = translation->shows_plan;
    statement.has_describe = translation->has_describe;
  }
  const Result<void> done = run(statement);
  if (done) return {};
  if (statement.write && !statement.only_explains) statement.write->target->table.files->discard_written();
  Error error = translation != nullptr ? translation->explain(done.error()) : read_error(done.error()).error;
  // A path has its partition's values, and what is said of a file can quote its rows.
  if (transaction.has_screened && error.message.contains(concat("://", transaction.catalog.bucket(), "/")))
    error.message =
        "A file of one of the statement's tables cannot be used, or has just been changed. One whom no policy "
        "restricts there is told more";
  return Failure(error);
}

Result<void> Work::answer(const NamedCounts& row) const {
  std::vector<std::pair<std::string, std::vector<std::int64_t>>> columns;
  for (const auto& [name, count] : row) columns.emplace_back(name, std::vector{count});
  return answer_with<arrow::Int64Builder>(results, columns);
}

Result<void> Work::answer(const std::vector<std::pair<std::string, std::vector<std::string>>>& columns) const {
  return answer_with<arrow::StringBuilder>(results, columns);
}

Result<void> run_request(const Work& work, const Request& request) {
  const std::vector<Rewriting>& statements = request.statements;
  if (!request.is_block)
    return is_own_statement(statements.front()) ? run_own_statement(work, statements.front())
                                                : run_statement(work, statements.front(), Place::alone);
  for (const Rewriting& statement : statements) {
    CARBON_TRY(check_fits_block(statement));
    // So that all their tables are resolved at once. It may fail on what an earlier statement is yet to create.
    Names names(work.transaction);
    std::ignore = plan_of(statement, work.query, names);
  }
  work.transaction.hold_position();
  for (const Rewriting& statement : statements)
    CARBON_TRY(
        run_statement(work, statement, &statement == &statements.back() ? Place::last_in_block : Place::in_block));
  return {};
}

Result<void> run_step(const Work& work, const Request& request) {
  if (request.is_block) return bad_request("A transaction cannot have a block inside it");
  CARBON_TRY(check_fits_block(request.statements.front()));
  CARBON_TRY(run_statement(work, request.statements.front(), Place::in_open_transaction));
  work.transaction.hold_position();
  return {};
}

Result<void> run_in_block(const Work& work, std::string text) {
  return run_statement(work, Rewriting(std::move(text)), Place::in_block);
}

}  // namespace carbon::engine::duck
