#include "engine/duckdb/postgres/catalog.h"

#include "base/text.h"
#include "engine/duckdb/box.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/foreign_filters.h"
#include "engine/duckdb/postgres/aliases.h"
#include "engine/duckdb/postgres/definitions.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/rows.h"
#include "sql/pg_types.h"

namespace carbon::engine::duck::postgres {
namespace {

constexpr std::string_view copy_start = "seen_";
constexpr std::string_view facts_start = "facts_";

Result<void> check_stays_in_catalog(const std::string& text) {
  CARBON_ASSIGN(const Parsed parsed, parse(text));
  if (parsed.verb != Verb::read || parsed.has_open_pivot) return bad_request("pg_catalog can only be queried");
  CARBON_ASSIGN(const Contents contents, inspect(parsed, Author::user, defined_functions()));
  for (const TableUse& use : contents.tables) {
    const bool is_standard = use.name.size() == 2 && use.name.front() == "pg_info";
    if (!is_standard && (use.name.size() > 1 || !use.name.back().starts_with("pg_")))
      return placed(bad_request("A query of pg_catalog cannot also read {}", join(use.name, ".")), use.position);
    if (!definitions().contains(use.name.back()))
      return placed(not_found("Carbon's pg_catalog has no table {}", use.name.back()), use.position);
  }
  return {};
}

json::Array type_rows() {
  json::Array rows;
  for (const sql::PgType& type : sql::pg_types) {
    rows.emplace_back(json::Array{rows.size(), std::to_underlying(type.id), type.array, type.name, type.sql_name,
                                  type.bytes, std::string(1, type.category), type.on_duckdb});
  }
  return rows;
}

}  // namespace

Result<void> Catalog::start() {
  if (connection_) return {};
  CARBON_ASSIGN(auto connection, Connection::open({{"autoinstall_known_extensions", "false"},
                                                   {"autoload_known_extensions", "false"},
                                                   {"memory_limit", fmt::format("{}B", setup_.memory_bytes / 4)},
                                                   {"temp_directory", ""},
                                                   {"threads", "1"}}));
  facts_.add_to(*connection);
  for (const char* statement :
       {"SET errors_as_json = true", "SET allowed_configs = ['TimeZone']", "CREATE SCHEMA pg_info",
        "SET enable_external_access = false", "SET lock_configuration = true"})
    CARBON_TRY(connection->run(statement));
  connection->parser = [](const std::string& text) {
    duckdb::unique_ptr<duckdb::SQLStatement> statement = statement_in(text, Tilde::matches_part);
    name_columns(*statement);
    return statement;
  };
  connection_ = std::move(connection);
  return {};
}

void Catalog::take_session(const sql::Query& query) {
  const sql::PgSession& session = query.pg_catalog.value();
  if (session.version != version_) {
    made_.clear();
    facts_.clear();
  }
  if (session.settings != settings_)
    std::erase_if(made_, [](const std::string& name) { return name.ends_with("_settings"); });
  version_ = session.version;
  settings_ = session.settings;
  Facts::Table facts{{"database", session.database},
                     {"schema", query.space.empty() ? "public" : join(query.space, ".")},
                     {"user", setup_.user},
                     {"process", std::to_string(session.process)}};
  for (const auto& [name, value] : settings_) facts["setting " + to_lower(name)] = value;
  if (names_in(query.text).contains("pg_attribute")) facts["reads attributes"] = "yes";
  facts_.set("session", std::move(facts));
  foreign_.begin_statement();
}

Result<void> Catalog::make_table(const std::string& name,
                                 const std::vector<std::pair<std::string, std::string>>& columns,
                                 const json::Array& rows) {
  std::vector<std::string> items;
  items.reserve(columns.size());
  for (const auto& [column, type] : columns)
    items.push_back(fmt::format("cells[{}]::{} AS {}", items.size() + 1, type, quoted_name(column)));
  const std::array<std::optional<std::string>, 1> values{json::serialize(rows)};
  const std::string text =
      fmt::format("CREATE OR REPLACE TABLE {} AS SELECT {} FROM (SELECT unnest($1::JSON::TEXT[][]) AS cells)", name,
                  join(items, ", "));
  return connection_->query(text, values, Connection::Streamed::no).transform([](const auto&) {});
}

Result<void> Catalog::copy_system_table(const std::string& name) {
  const Name coordinate{std::string(catalog::system_namespace), name.substr(copy_start.size())};
  CARBON_ASSIGN(const auto table, foreign_.load(coordinate));
  const std::unique_ptr<ForeignRows> scan = foreign_.scan(coordinate, table->columns, nullptr);
  std::vector<ForeignRows::Cell> cells(table->columns.size());
  json::Array rows;
  while (true) {
    CARBON_ASSIGN(const bool has_row, scan->next(cells));
    if (!has_row) break;
    json::Array& row = rows.emplace_back(json::Array()).get_array();
    for (const auto& [cell, column] : std::views::zip(cells, table->columns)) {
      const bool is_in_utc = column.type == connections::Type::timestamp;
      row.push_back(cell ? json::Value(concat(*cell, is_in_utc ? "+00" : "")) : json::Value());
    }
  }
  std::vector<std::pair<std::string, std::string>> columns;
  for (const ForeignColumn& column : table->columns) columns.emplace_back(column.name, type_of(column).ToString());
  return make_table(name, columns, rows);
}

Result<void> Catalog::learn_facts(const std::string& kind) {
  CARBON_ASSIGN(const auto rows, connection_->query(concat("FROM ", facts_start, kind), {}, Connection::Streamed::no));
  Facts::Table facts;
  while (true) {
    CARBON_ASSIGN(const auto chunk, rows->next());
    if (!chunk) break;
    for (duckdb::idx_t row = 0; row < chunk->size(); ++row) {
      if (const duckdb::Value fact = chunk->data[1].GetValue(row); !fact.IsNull())
        facts[chunk->data[0].GetValue(row).ToString()] = fact.ToString();
    }
  }
  facts_.set(kind, std::move(facts));
  return {};
}

Result<void> Catalog::make(const std::string& name) {
  if (made_.contains(name)) return {};
  if (const auto found = definitions().find(name); found != definitions().end()) {
    for (const std::string& need : found->second.needs) {
      if (need.starts_with(copy_start) && !made_.contains(need)) {
        CARBON_TRY(copy_system_table(need));
        made_.insert(need);
      }
      if (need != name) CARBON_TRY(make(need));
    }
    CARBON_TRY(connection_->run(found->second.text));
    if (name.starts_with(facts_start)) CARBON_TRY(learn_facts(name.substr(facts_start.size())));
  } else if (name == "carbon_types") {
    CARBON_TRY(make_table(name,
                          {{"place", "INT4"},
                           {"oid", "UINTEGER"},
                           {"array_oid", "UINTEGER"},
                           {"name", "TEXT"},
                           {"sql_name", "TEXT"},
                           {"bytes", "INT2"},
                           {"category", "TEXT"},
                           {"on_duckdb", "TEXT"}},
                          type_rows()));
  } else if (name == "carbon_settings") {
    json::Array rows;
    for (const auto& [setting, value] : settings_) rows.emplace_back(json::Array{setting, value});
    CARBON_TRY(make_table(name, {{"name", "TEXT"}, {"setting", "TEXT"}}, rows));
  } else {
    return {};
  }
  made_.insert(name);
  return {};
}

Result<void> Catalog::answer(const std::string& text, const sql::Query& query, const Numbered& parameters,
                             ResultWriter& results) {
  CARBON_TRY(check_stays_in_catalog(text));
  for (const std::string& name : names_in(text)) CARBON_TRY(make(name));
  if (query.only_describes) {
    CARBON_ASSIGN(const auto description, connection_->describe(text, parameters.values.size()));
    description->columns.has_oids = description->parameters.has_oids = true;
    return copy_description(*description, parameters.names, results);
  }
  CARBON_ASSIGN(const auto rows, connection_->query(text, parameters.values, Connection::Streamed::yes));
  rows->has_oids = true;
  return copy_rows(*rows, true, results);
}

Result<void> Catalog::run(const sql::Query& query, ResultWriter& results) {
  CARBON_TRY(start());
  take_session(query);
  if (!connection_->run("SET GLOBAL TimeZone = " + quoted_text(query.time_zone)))
    return bad_request("There is no time zone {}", query.time_zone);
  Text typed(with_plain_spaces(query.text));
  CARBON_ASSIGN(const Numbered parameters, number_parameters(typed, query.parameters));
  const Rewriting text = Rewriting(typed.original()).with(std::move(typed.edits));
  const Result<void> answered = answer(text.text(), query, parameters, results);
  if (answered) return {};
  auto [error, was_raised, position] = read_error(answered.error());
  if (error.kind == ErrorKind::unprocessable) error.kind = ErrorKind::bad_request;  // so that the session stays
  if (position) error.message += text.place_of(*position);
  return Failure(error);
}

}  // namespace carbon::engine::duck::postgres
