#include "engine/duckdb/connection.h"

#include "engine/duckdb/query_rows.h"
// After it:
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/extension_helper.hpp>
#include <duckdb/parser/statement/multi_statement.hpp>
#include <duckdb/planner/planner.hpp>

#include "base/clock.h"
#include "engine/duckdb/casts.h"
#include "engine/duckdb/parser.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/text.h"

namespace carbon::engine::duck {
namespace {

/// Left to itself, Complete() spins for as long as other threads have all the tasks, and so takes a core from a write's
/// encoders. A wait can overshoot, which only a long statement can afford.
void complete(duckdb::QueryResult& result) {
  const Instant is_long_from = this_instant() + std::chrono::milliseconds(100);
  result.Materialize();
  for (auto state = result.ExecuteTask(); !duckdb::IsTerminal(state); state = result.ExecuteTask()) {
    const bool may_spin = state == duckdb::QueryResultState::NO_TASKS_AVAILABLE && this_instant() < is_long_from;
    if (state != duckdb::QueryResultState::NOT_READY && !may_spin) result.WaitForTask();
  }
  result.Complete();
}

}  // namespace

Rows::Rows(duckdb::unique_ptr<duckdb::QueryResult> result, bool streams)
    : Shape{result->GetTypes(), duckdb::IdentifiersToStrings(result->GetNames()), result->client_properties},
      whole_(std::move(result)) {
  if (streams) stream_.emplace(std::move(whole_));
}

Result<duckdb::unique_ptr<duckdb::DataChunk>> Rows::next() {
  if (!stream_) return whole_->Fetch();
  // Left to itself, Fetch() spins for as long as other threads have all the tasks.
  for (auto state = stream_->ExecuteTask(); !duckdb::IsObservable(state); state = stream_->ExecuteTask()) {
    if (state != duckdb::QueryResultState::NOT_READY) stream_->WaitForTask();
  }
  if (stream_->HasError()) return unprocessable("{}", stream_->GetError());
  duckdb::unique_ptr<duckdb::DataChunk> chunk = stream_->Fetch();
  // A stream that fails on its way just ends.
  if (stream_->HasError()) return unprocessable("{}", stream_->GetError());
  return chunk;
}

Connection::Connection() : parser([](const std::string& sql) { return statement_in(sql); }) {}
Connection::~Connection() = default;

duckdb::ClientContext& Connection::context() const { return *connection_->context; }
duckdb::DatabaseInstance& Connection::database() const { return *context().db; }

Result<std::unique_ptr<Connection>> Connection::open(const Properties& settings) {
  try {
    duckdb::DBConfig config;
    for (const auto& [key, value] : settings) config.SetOptionByName(duckdb::Identifier(key), duckdb::Value(value));
    // Of two casts between the same types, the first one counts. These extensions are part of the library.
    config.options.load_extensions = false;
    duckdb::DuckDB database(nullptr, &config);
    floor_nanoseconds(*database.instance);
    duckdb::ExtensionHelper::LoadAllExtensions(database);
    auto opened = std::make_unique<Connection>();
    opened->connection_ = std::make_unique<duckdb::Connection>(database);
    return opened;
  } catch (const duckdb::Exception& exception) {
    return unprocessable("{}", exception.what());
  }
}

Result<std::unique_ptr<Rows>> Connection::query(const std::string& sql,
                                                std::span<const std::optional<std::string>> values, Streamed streamed) {
  try {
    duckdb::vector<duckdb::Value> bound;
    for (const std::optional<std::string>& value : values)
      bound.push_back(value ? duckdb::Value(*value) : duckdb::Value(duckdb::LogicalType::VARCHAR));
    for (const std::string& type : std::exchange(pivot_types_, {}))
      CARBON_TRY(run("DROP TYPE IF EXISTS " + quoted_name(type)));
    duckdb::unique_ptr<duckdb::SQLStatement> statement(parser(sql).release());
    if (auto* several = dynamic_cast<duckdb::MultiStatement*>(statement.get())) {
      for (auto& each : several->statements | std::views::take(several->statements.size() - 1)) {
        pivot_types_.push_back(pivot_values_in(*each)->GetTypeName().GetIdentifierName());
        const auto made = connection_->Query(std::move(each));
        if (made->HasError()) return unprocessable("{}", made->GetError());
      }
      statement = duckdb::unique_ptr<duckdb::SQLStatement>(std::move(several->statements.back()));
    }
    duckdb::unique_ptr<duckdb::QueryResult> result = connection_->Submit(std::move(statement), bound);
    const bool streams = streamed == Streamed::yes && !result->HasError() &&
                         duckdb::StreamsByDefault(result->GetStatementType(), *result);
    if (!streams && !result->HasError()) complete(*result);
    if (result->HasError()) return unprocessable("{}", result->GetError());
    return std::make_unique<Rows>(std::move(result), streams);
  } catch (const duckdb::Exception& exception) {
    return unprocessable("{}", exception.what());
  }
}

Result<std::unique_ptr<Description>> Connection::describe(const std::string& sql, std::size_t parameters) const {
  const duckdb::ClientProperties properties = context().GetClientProperties();
  auto found = std::make_unique<Description>(Shape{.properties = properties}, Shape{.properties = properties});
  const auto bind = [&](duckdb::Planner& planner) {
    duckdb::unique_ptr<duckdb::SQLStatement> statement(parser(sql).release());
    if (statement->type == duckdb::StatementType::MULTI_STATEMENT)
      raise(bad_request("The columns of a PIVOT without IN are not known before it runs"));
    planner.CreatePlan(std::move(statement));
    found->columns.types = planner.types;
    found->columns.names = duckdb::IdentifiersToStrings(planner.names);
  };
  try {
    context().RunFunctionInTransaction([&] {
      duckdb::Planner open(context());
      bind(open);
      // Those that are still without a type are then taken as texts in quotes, as they are when it runs.
      duckdb::Planner filled(context());
      for (std::size_t number = 1; number <= parameters; ++number) {
        const duckdb::Identifier name(std::to_string(number));
        const auto seen = open.value_map.find(name);
        const bool has_type = seen != open.value_map.end() && seen->second->return_type.IsComplete();
        const duckdb::LogicalType type = has_type ? seen->second->return_type : duckdb::LogicalType::VARCHAR;
        filled.parameter_data.emplace(name, duckdb::BoundParameterData(duckdb::Value(type)));
        if (!has_type) continue;
        found->parameters.names.push_back(std::to_string(number));
        found->parameters.types.push_back(type);
      }
      if (parameters > 0) bind(filled);
    });
    return found;
  } catch (const duckdb::Exception& exception) {
    return unprocessable("{}", exception.what());
  }
}

Result<void> Connection::run(const std::string& sql) {
  return query(sql, {}, Streamed::no).transform([](const auto&) {});
}

}  // namespace carbon::engine::duck
