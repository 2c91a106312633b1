#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/dotted_names.h"
#include "cli/sql/prompt.h"
#include "cli/sql/rows.h"
#include "cli/sql/statements.h"
#include "sql/script.h"

namespace carbon::cli {
namespace {
namespace sql_commands {

constexpr std::int64_t rows_on_a_terminal = 1000;

/// `NAME[:TYPE]=VALUE`, or without `=` for null.
json::Object parameter_in(std::string_view typed) {
  const std::string_view left = typed.substr(0, typed.find('='));
  const std::size_t colon = left.find(':');
  json::Object parameter{{"name", left.substr(0, colon)}};
  if (colon != std::string_view::npos) parameter["type"] = left.substr(colon + 1);
  if (left != typed) parameter["value"] = typed.substr(left.size() + 1);
  return parameter;
}

/// Runs statements as the flags say.
class Runner {
 public:
  static Result<Runner> of(const Session& session) {
    const Arguments& arguments = session.arguments;
    const std::string typed = arguments.find("--format").value_or(session.output.as_json ? "json" : "table");
    const std::optional<RowFormat> format = row_formats.parse(to_lower(typed));
    if (!format) return bad_request("--format takes table, csv, plain-csv, json or parquet, not \"{}\"", typed);
    Runner runner(session.client, *format);
    json::Object& request = runner.request_;
    request["format"] = result_format(*format);
    if (*format == RowFormat::parquet && isatty(STDOUT_FILENO) == 1)
      return bad_request("Parquet is no text; send it to a file, as with > rows.parquet");
    if (*format == RowFormat::table && isatty(STDOUT_FILENO) == 1) request["row_limit"] = rows_on_a_terminal;
    if (const auto limit = arguments.find("--limit")) {
      request["row_limit"] = parse_integer(*limit).value_or(-1);
      if (request["row_limit"].as_int64() < 0) return bad_request("--limit takes a number from 0, not \"{}\"", *limit);
    }
    if (const auto zone = arguments.find("--time-zone")) request["time_zone"] = *zone;
    if (arguments.has("--no-pruning")) request["pruning"] = false;
    if (const auto space = arguments.find("--namespace")) CARBON_TRY(runner.use(*space));
    json::Array& parameters = request["parameters"].emplace_array();
    for (const std::string& parameter : arguments.all("--param")) parameters.emplace_back(parameter_in(parameter));
    return runner;
  }

  Result<void> run(const std::string& text) {
    if (!is_utf8(text)) return bad_request("The statement is not UTF-8");
    // The server keeps nothing from one statement to the next.
    if (equal_ignoring_case(text.substr(0, 4), "use ")) return use(trim(std::string_view(text).substr(4)));
    request_["statement"] = text;
    const Instant start = this_instant();
    CARBON_ASSIGN(const json::Value answer, run_statement(client_, request_));
    const std::chrono::duration<double> time = this_instant() - start;
    CARBON_TRY(print_rows(client_, answer, format_));
    print_remarks(answer);
    if (text_at(answer, "manifest/truncated") == "true") fmt::print(stderr, "There are more rows; see --limit\n");
    if (format_ == RowFormat::table) {
      fmt::print(stderr, "({}; {}, {:.2f} s)\n", summary_of(answer), printable(text_at(answer, "engine")),
                 time.count());
    }
    return {};
  }

 private:
  Runner(const Client& client, RowFormat format) : client_(client), format_(format) {}

  Result<void> use(std::string_view typed) {
    for (const std::string_view word : {"namespace ", "schema ", "database "}) {
      if (equal_ignoring_case(typed.substr(0, word.size()), word)) return use(trim(typed.substr(word.size())));
    }
    CARBON_ASSIGN(const Levels levels, parse_dotted(typed));
    request_["namespace"] = json::to_array(levels);
    return {};
  }

  static std::string summary_of(const json::Value& answer) {
    if (!answer.at("commits").as_array().empty()) return "committed";
    const std::string rows = text_at(answer, "manifest/total_row_count");
    return rows + (rows == "1" ? " row" : " rows");
  }

  const Client& client_;
  RowFormat format_;
  json::Object request_;
};

Result<void> run_sql(const Session& session) {
  const Arguments& arguments = session.arguments;
  const std::optional<std::string> typed = arguments.find("STATEMENT");
  const std::optional<std::string> file = arguments.find("--file");
  if (typed && file) return bad_request("Give a statement or --file, not both");
  CARBON_ASSIGN(Runner runner, Runner::of(session));
  CARBON_ASSIGN(const json::Value tenant, session.client.call("GET", session.client.in_tenant("")));
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_named(text_at(tenant, "engine")));
  if (!typed && !file && isatty(STDIN_FILENO) == 1) {
    prompt_for_statements(text_at(tenant, "name"), *engine, [&](const std::string& text) { return runner.run(text); });
    return {};
  }
  CARBON_ASSIGN(const std::string text,
                typed ? *typed : read_text_file(file.value_or("-") == "-" ? "/dev/stdin" : *file));
  const std::vector<sql::Script::Piece> statements = sql::split_script(text, engine->dialect).all();
  if (statements.size() > 1 && equal_ignoring_case(arguments.get("--format"), "parquet"))
    return bad_request("A Parquet file holds one result, so give one statement");
  if (statements.empty()) return bad_request("There is no statement to run");
  for (const auto& [statement, line, start] : statements) {
    Result<void> outcome = runner.run(statement);
    if (outcome) continue;
    if (statements.size() == 1 && line == 1) return outcome;
    return unprocessable("In the statement at line {}: {}", line, outcome.error().message);
  }
  return {};
}

std::string first_words(const json::Value& statement) {
  constexpr std::size_t max_bytes = 60;
  std::string text = text_at(statement, "statement");
  std::ranges::replace_if(text, is_ascii_control, ' ');
  if (text.size() <= max_bytes) return text;
  for (text.resize(max_bytes); !is_utf8(text);) text.pop_back();
  return text + "...";
}

Result<void> list_statements(const Session& session) {
  const std::string typed = session.arguments.find("--last").value_or("20");
  if (parse_integer(typed).value_or(0) < 1) return bad_request("--last takes a number above 0, not \"{}\"", typed);
  const std::string query = fmt::format("/sql/statements?all={}&limit={}", session.arguments.has("--all"), typed);
  CARBON_ASSIGN(const json::Value page, session.client.call("GET", session.client.in_tenant(query)));
  return session.output.table(
      page.at("statements").as_array(),
      {"statement_id", "created_at", "principal", "engine", "status/state", {"STATEMENT", first_words}});
}

Result<void> show_statement(const Session& session) {
  CARBON_ASSIGN(json::Value statement,
                session.client.call("GET", statement_path(session.client, session.arguments.get("ID"))));
  if (!session.output.as_json) {
    for (const char* large : {"manifest", "result"}) statement.as_object().erase(large);
  }
  return session.output.record(statement);
}

Result<void> cancel_statement(const Session& session) {
  return session.output.done(
      session.client.call("POST", statement_path(session.client, session.arguments.get("ID")) + "/cancel"),
      "Canceled the statement, unless it had ended");
}

Result<void> list_engines(const Session& session) {
  CARBON_ASSIGN(const json::Value answer, session.client.call("GET", "/api/v1/engines"));
  return session.output.table(answer.at("engines").as_array(),
                              {"name", "capabilities/embedded", "status/up", "status/missing"});
}

}  // namespace sql_commands
}  // namespace

std::vector<Noun> sql_nouns() {
  using namespace sql_commands;
  const Parameter id = required("ID", "The statement's id");
  return {{"sql",
           "Run SQL: a statement, a file, or a prompt",
           {client_command(
               "", "",
               {{"STATEMENT", "The SQL (default: from standard input, with a prompt on a terminal)"},
                {"--file", "A file of statements; the first that fails stops it"},
                {"--namespace", "Of the tables that are named without one; `USE name` changes it"},
                repeatable("--param", "NAME[:TYPE]=VALUE for :NAME; without =, null"),
                {"--time-zone", "In which it reads and computes times, as in Europe/Berlin (default UTC)"},
                {"--format", "table (the default), json, csv for spreadsheets, plain-csv for programs, or parquet"},
                {"--limit", "Most rows (default: all, but 1000 in a table on a terminal)"},
                toggle("--no-pruning", "Have the embedded engine read every file, whatever its statistics say")},
               run_sql)}},
          {"statement",
           "The history of SQL statements",
           {client_command("list", "List yours, newest first",
                           {{"--last", "How many (default 20)"}, toggle("--all", "Everyone's; needs AUDIT_READ")},
                           list_statements),
            client_command("show", "Show one of yours", {id}, show_statement),
            client_command("cancel", "End one that runs or waits", {id}, cancel_statement)}},
          {"engine",
           "The engines that run SQL",
           {client_command("list", "List them, and whether each is up", {}, list_engines)}}};
}

}  // namespace carbon::cli
