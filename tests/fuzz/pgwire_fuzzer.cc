// The input is what a client of PostgreSQL's protocol sends: a message's type, and its body.

#include "fuzzer.h"
#include "pgwire/commands.h"
#include "pgwire/fault.h"
#include "pgwire/requests.h"
#include "pgwire/spelling/spelling.h"
#include "pgwire/variables.h"

namespace carbon::fuzz {
namespace {

using namespace pgwire;  // NOLINT(google-build-using-namespace)

constexpr std::array dialects{&sql::duckdb_dialect, &sql::spark_dialect};

void spell(const ForDoor& statement) {
  const std::vector<Value> values{{0, "{a}"}, {23, "1"}, {1700, std::nullopt}};
  for (const sql::Dialect* dialect : dialects) {
    for (const bool is_catalog : {false, true}) {
      const Result<Spelling> spelled =
          Spelling::of({statement.text, values, *dialect, is_catalog, "a", is_catalog, true});
      require(!spelled || spelled->edits.origin_of(spelled->text.size()) <= statement.text.size(),
              "a place is in the client's text");
    }
  }
}

void read_text(const std::string& text) {
  std::ignore = parameter_types(text, {0});
  const Result<std::vector<Command>> commands = read_commands(text);
  if (!commands) {
    Fault fault(commands.error());
    require(fault.sqlstate.size() == 5 && take_place(fault.message, text).value_or(0) <= text.size(),
            "an error has a state, and a place in its text");
    return;
  }
  Variables variables("someone");
  for (const Command& command : *commands) {
    if (const ForDoor* statement = for_door(command)) spell(*statement);
    const auto* set = std::get_if<SetVariables>(&command);
    for (const auto& [name, value] : set != nullptr ? set->values : SetVariables().values)
      std::ignore = variables.set(name, value.value_or(""));
  }
  std::ignore = variables.schema();
  require(variables.statement_timeout().count() >= 0, "a timeout is no negative time");
}

void read_values(const std::optional<std::string>& sent, bool is_binary) {
  for (const sql::PgType& type : sql::pg_types) {
    for (const std::int32_t number : {0, std::to_underlying(type.id), type.array}) {
      const Result<Value> value = read_value(number, sent, is_binary);
      if (!value) continue;
      std::ignore = value->needs_type();
      for (const sql::Dialect* dialect : dialects) {
        const Result<Argument> argument = argument_for("p1", *value, *dialect);
        require(!argument || argument->expression.size() < 100, "a value is never a part of the statement");
      }
    }
  }
}

}  // namespace

void run(std::string_view input) {
  std::ignore = read_opening(input);
  if (input.empty()) return;
  const Result<Request> request = read_request(input.front(), input.substr(1));
  if (!request) return;
  if (const auto* query = std::get_if<SimpleQuery>(&*request)) read_text(query->text);
  if (const auto* parse = std::get_if<Parse>(&*request)) read_text(parse->text);
  if (const auto* bind = std::get_if<Bind>(&*request)) {
    for (std::size_t place = 0; place < std::min(bind->values.size(), 4UZ); ++place)
      read_values(bind->values[place], bind->value_formats.is_binary(place));
  }
}

}  // namespace carbon::fuzz
