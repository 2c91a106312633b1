#include "warehouse/pipelines.h"

#include "base/text.h"
#include "pipelines/schedules.h"
#include "pipelines/views.h"
#include "tables/lifecycle.h"

namespace carbon::warehouse {
namespace {

using pipelines::IfTaken;

std::string method_and_reason(Parsing& statement, pipelines::Method method, const std::string& reason) {
  const std::string first = statement.bound(std::string(pipelines::method_names[method]));
  return concat("SELECT ", first, " AS method, ", statement.bound(reason), " AS reason");
}

Result<sql::Query> answer_with_run(Parsing& statement, const Result<pipelines::Run>& run) {
  CARBON_TRY(run);
  CARBON_ASSIGN(const catalog::View view, statement.command.context.view());
  const auto number = [](std::optional<std::int64_t> value) {
    return concat("CAST(", value ? fmt::format("'{}'", *value) : "NULL", " AS BIGINT)");
  };
  const auto count = [&](std::optional<std::int64_t> rows) {
    if (run->method == pipelines::Method::none) return number(0);
    return number(view.is_restricted(run->table) ? std::nullopt : rows);
  };
  return statement.answer(concat(method_and_reason(statement, run->method.value(), run->reason), ", ",
                                 count(run->rows_added), " AS rows_added, ", count(run->rows_removed),
                                 " AS rows_removed, ", number(run->snapshot_id), " AS snapshot_id"));
}

Result<sql::Query> answer_with_choice(Parsing& statement, const Result<pipelines::Choice>& choice) {
  CARBON_TRY(choice);
  return statement.answer(method_and_reason(statement, choice->method, choice->reason));
}

Result<catalog::TablePtr> read_view(Parsing& statement) {
  CARBON_ASSIGN(const catalog::View view, statement.command.context.view());
  CARBON_ASSIGN(catalog::TablePtr table, statement.table(view));
  CARBON_TRY(pipelines::find_view(view, table->id, std::nullopt));
  return table;
}

/// The view, and whether FULL follows.
Result<std::pair<ObjectId, bool>> read_refresh(Parsing& statement) {
  CARBON_ASSIGN(const catalog::TablePtr table, read_view(statement));
  const bool is_full = statement.take("full");
  CARBON_TRY(statement.expect_end());
  return std::pair(table->id, is_full);
}

Result<sql::Query> answer_with_schedule(Parsing& statement, const Result<pipelines::ShownSchedule>& schedule) {
  CARBON_TRY(schedule);
  return statement.answer("SELECT * FROM information_schema.schedules WHERE schedule_name = " +
                          statement.bound(schedule->name));
}

Result<sql::Query> steer(Parsing& statement, const std::string& name, pipelines::Steering steering) {
  CARBON_TRY(statement.expect_end());
  CARBON_ASSIGN(const catalog::Context context, statement.command.as_statement());
  return answer_with_schedule(statement, pipelines::steer_schedule(context, name, steering));
}

}  // namespace

template <IfTaken if_taken>
Result<sql::Query> create_materialized(Parsing& statement) {
  CARBON_ASSIGN(pipelines::Declaration declared,
                pipelines::parse_view(statement, statement.command.query.text, if_taken));
  return answer_with_run(statement, pipelines::define_view(statement.command, std::move(declared)));
}
template Result<sql::Query> create_materialized<IfTaken::fail>(Parsing&);
template Result<sql::Query> create_materialized<IfTaken::replace>(Parsing&);

Result<sql::Query> refresh_materialized(Parsing& statement) {
  CARBON_ASSIGN(const auto asked, read_refresh(statement));
  return answer_with_run(statement, pipelines::request_refresh(statement.command, asked.first, asked.second));
}

Result<sql::Query> explain_create_materialized(Parsing& statement) {
  CARBON_ASSIGN(pipelines::Declaration declared,
                pipelines::parse_view(statement, statement.command.query.text, IfTaken::fail));
  return answer_with_choice(statement, pipelines::explain_definition(statement.command, std::move(declared)));
}

Result<sql::Query> explain_refresh_materialized(Parsing& statement) {
  CARBON_ASSIGN(const auto asked, read_refresh(statement));
  return answer_with_choice(statement,
                            pipelines::explain_refresh(statement.command.context, asked.first, asked.second));
}

Result<sql::Query> alter_materialized(Parsing& statement) {
  CARBON_ASSIGN(const catalog::TablePtr table, read_view(statement));
  pipelines::Clauses clauses;
  std::optional<bool> is_paused;
  if (statement.take_any({"suspend", "pause"})) {
    is_paused = true;
  } else if (statement.take("resume")) {
    is_paused = false;
  } else if (!statement.take("set")) {
    return statement.expected("SET, SUSPEND or RESUME; ALTER TABLE renames it, and changes its layout and properties");
  }
  for (bool is_first = true; !is_paused && (is_first || !statement.is_at_end()); is_first = false) {
    CARBON_ASSIGN(const bool is_clause, clauses.read_one(statement));
    if (!is_clause) return statement.expected("TARGET_LAG, REFRESH_MODE or RUN AS");
  }
  CARBON_TRY(statement.expect_end());
  CARBON_ASSIGN(const catalog::Context context, statement.command.as_statement());
  CARBON_TRY(pipelines::alter_view(context, table->id, clauses, is_paused));
  return statement.answer("SELECT * FROM information_schema.materialized_views WHERE table_id = " +
                          statement.bound(table->id_text()));
}

Result<sql::Query> drop_materialized(Parsing& statement) {
  const bool may_lack = statement.take("if exists");
  const Result<catalog::TablePtr> table = read_view(statement);
  if (!may_lack || !failed_with(table, ErrorKind::not_found)) CARBON_TRY(table);
  CARBON_TRY(statement.expect_end());
  CARBON_ASSIGN(const catalog::Context context, statement.command.as_statement());
  if (table)
    CARBON_TRY(
        catalog::drop_table(context, catalog::Kind::table, name_by_id(context, (*table)->id), catalog::Purge::no));
  return statement.answer(fmt::format("SELECT {} AS dropped", table.has_value()));
}

Result<sql::Query> show_materialized(Parsing& statement) {
  CARBON_ASSIGN(const std::string condition, statement.schema_condition());
  return statement.answer(concat("SELECT * FROM information_schema.materialized_views WHERE ", condition,
                                 " ORDER BY table_schema, table_name"));
}

template <IfTaken so_far>
Result<sql::Query> create_schedule(Parsing& statement) {
  const sql::Command& command = statement.command;
  CARBON_ASSIGN(const IfTaken if_taken, pipelines::read_if_taken(statement, so_far));
  CARBON_ASSIGN(pipelines::NewSchedule schedule,
                pipelines::parse_schedule(statement, command.query.text, command.engine.dialect));
  schedule.definition.space = command.query.space;
  CARBON_ASSIGN(const catalog::Context context, command.as_statement());
  return answer_with_schedule(statement, pipelines::define_schedule(context, schedule, if_taken));
}
template Result<sql::Query> create_schedule<IfTaken::fail>(Parsing&);
template Result<sql::Query> create_schedule<IfTaken::replace>(Parsing&);

Result<sql::Query> alter_schedule(Parsing& statement) {
  CARBON_ASSIGN(const std::string name, pipelines::read_schedule_name(statement));
  if (statement.take_any({"suspend", "pause"})) return steer(statement, name, pipelines::Steering::pause);
  if (statement.take("resume")) return steer(statement, name, pipelines::Steering::resume);
  return statement.expected("SUSPEND or RESUME; CREATE OR REPLACE SCHEDULE changes the rest");
}

Result<sql::Query> execute_schedule(Parsing& statement) {
  CARBON_ASSIGN(const std::string name, pipelines::read_schedule_name(statement));
  if (statement.command.context.caller().channel == pipelines::schedule_channel)
    return bad_request("A schedule cannot start another, since they could go on for ever; give it a time of its own");
  return steer(statement, name, pipelines::Steering::run);
}

Result<sql::Query> drop_schedule(Parsing& statement) {
  const bool may_lack = statement.take("if exists");
  CARBON_ASSIGN(const std::string name, pipelines::read_schedule_name(statement));
  CARBON_TRY(statement.expect_end());
  CARBON_ASSIGN(const catalog::Context context, statement.command.as_statement());
  const Result<void> dropped = pipelines::delete_schedule(context, name);
  if (!may_lack || !failed_with(dropped, ErrorKind::not_found)) CARBON_TRY(dropped);
  return statement.answer(fmt::format("SELECT {} AS dropped", dropped.has_value()));
}

Result<sql::Query> show_schedules(Parsing& statement) {
  CARBON_TRY(statement.expect_end());
  return statement.answer("SELECT * FROM information_schema.schedules ORDER BY schedule_name");
}

}  // namespace carbon::warehouse
