#include "pgwire/commands.h"

#include "base/text.h"
#include "pgwire/fault.h"
#include "sql/reader.h"
#include "sql/script.h"

namespace carbon::pgwire {
namespace {

using sql::Token;

class CommandReader : sql::Reader {
 public:
  CommandReader(std::string_view whole, std::size_t start, std::size_t size)
      : Reader(whole.substr(start, size), sql::duckdb_dialect, {},
               [whole, start](std::size_t position) { return sql::place_in(whole, start + position); }),
        text_(whole.substr(start, size)),
        start_(start) {}

  Result<Command> read() {
    CARBON_ASSIGN(std::optional<Command> own, read_own());
    if (!own) return door_text(0, text_.size());
    CARBON_TRY(expect_end());
    return *std::move(own);
  }

 private:
  using Own = Result<std::optional<Command>>;

  ForDoor door_text(std::size_t from, std::size_t to) const {
    const std::string_view part = text_.substr(from, to - from);
    return {std::string(part), Sort::of(part), start_ + from};
  }

  Failure lacks(std::string_view message) const {
    return with_state(state::not_supported, refuse(message).error().message);
  }

  Result<std::string> word(std::string_view what) {
    if (!peek().is_name()) return expected(what);
    const Token token = next();
    return token.kind == Token::Kind::word ? to_lower(token.typed) : token.value();
  }

  Result<std::string> variable_name() {
    if (take("time zone")) return "timezone";
    if (take("transaction isolation level")) return "transaction_isolation";
    if (take("session authorization")) return "session_authorization";
    if (take("all")) return "";
    return name("a setting").transform([](const catalog::TypedName& typed) { return join(typed.path(), "."); });
  }

  Own read_own() {
    if (is_at("begin atomic")) return std::nullopt;
    if (take_any({"begin", "start transaction"})) {
      take_any({"work", "transaction"});
      return read_modes("").transform([](SetVariables modes) { return Begin{std::move(modes)}; });
    }
    if (take_any({"commit", "end"})) return read_ending(Commit());
    if (take_any({"rollback", "abort"})) return read_ending(Rollback());
    if (take("savepoint")) return read_savepoint(Savepoint::Deed::make);
    if (take("release")) return read_savepoint(Savepoint::Deed::release);
    if (take("set")) return read_set();
    if (take("use")) return read_value("search_path", false);
    if (take("reset"))
      return variable_name().transform([](std::string reset) { return SetVariables{{{reset, {}}}, false, "RESET"}; });
    if (is_at("show")) return read_show();
    if (take_any({"select set_config (", "select pg_catalog . set_config ("})) return read_set_config();
    if (take("declare")) return read_declare();
    if (is_at("fetch") || is_at("move")) return read_fetch();
    if (take("close")) return read_name_or_all<CloseCursor>();
    if (take_any({"deallocate prepare", "deallocate"})) return read_name_or_all<Deallocate>();
    if (take("discard all")) return DiscardAll();
    if (take_any({"discard plans", "discard temp", "discard temporary", "discard sequences"}))
      return Nothing{"DISCARD"};
    if (is_at("prepare")) return lacks("A statement is prepared by its driver here, and not by PREPARE");
    if (take("unlisten *")) return Nothing{"UNLISTEN"};
    if (!is_at("copy into") && take("copy")) return read_copy();
    return std::nullopt;
  }

  Own read_ending(Command ending) {
    take_any({"work", "transaction"});
    if (std::holds_alternative<Rollback>(ending) && take("to")) return read_savepoint(Savepoint::Deed::return_to);
    take("and no chain");
    return ending;
  }

  Own read_savepoint(Savepoint::Deed deed) {
    if (deed != Savepoint::Deed::make) take("savepoint");
    return word("a savepoint's name").transform([&](std::string named) { return Savepoint{deed, std::move(named)}; });
  }

  Result<SetVariables> read_modes(const std::string& prefix) {
    SetVariables modes{.is_local = prefix.empty()};
    while (!is_at_end()) {
      if (take("isolation level")) {
        const bool has_two_words = is_at("read") || is_at("repeatable");
        std::string level = to_lower(next().typed);
        if (has_two_words) level += ' ' + to_lower(next().typed);
        modes.values.emplace_back(prefix + "transaction_isolation", level);
      } else if (const bool only_reads = take("read only"); only_reads || take("read write")) {
        modes.values.emplace_back(prefix + "transaction_read_only", only_reads ? "on" : "off");
      } else if (!take_any({",", "deferrable", "not deferrable"})) {
        return expected("ISOLATION LEVEL, READ ONLY or READ WRITE");
      }
    }
    return modes;
  }

  Own read_set() {
    if (take("session characteristics as transaction")) return read_modes("default_");
    const bool is_local = take("local");
    if (!is_at("session authorization")) take("session");
    if (take("transaction")) return read_modes("");
    if (take("schema")) return read_value("search_path", is_local);
    if (take("names")) return read_value("client_encoding", is_local);
    CARBON_ASSIGN(const std::string variable, variable_name());
    take_any({"to", "="});
    return read_value(variable, is_local);
  }

  Own read_value(const std::string& variable, bool is_local) {
    if (variable.empty() || is_at_end()) return expected("a value");
    if (take_any({"default", "local"})) return SetVariables{{{variable, {}}}, is_local};
    std::string value;
    while (!is_at_end()) {
      const Token token = next();
      if (token.kind == Token::Kind::unclosed) return expected("a closing quote");
      const bool is_schema =
          variable == "search_path" && token.kind != Token::Kind::word && !token.value().contains(',');
      value +=
          is_schema && token.kind != Token::Kind::symbol ? sql::duckdb_dialect.quoted(token.value()) : token.value();
      if (token.is(",")) value += ' ';
    }
    return SetVariables{{{variable, value}}, is_local};
  }

  /// Only by itself, and with its values written out.
  Own read_set_config() {
    const Result<std::string> variable = text("");
    const Result<std::string> value = take(",") ? text("") : expected("");
    const bool is_local = take(", true )");
    if (!variable || !value || (!is_local && !take(", false )")) || !is_at_end()) return std::nullopt;
    return SetVariables{{{*variable, *value}}, is_local, "SELECT", true};
  }

  Own read_show() {
    next();
    if (take_any({"tables", "views", "schemas", "databases", "namespaces", "grants", "grant", "schedules"}))
      return std::nullopt;
    const Result<std::string> variable = variable_name();
    if (!variable || !is_at_end()) return std::nullopt;
    return ShowVariable{*variable};
  }

  Result<ForDoor> read_query(std::size_t from, std::size_t to) {
    ForDoor query = door_text(from, to);
    if (query.sort.changes()) return refuse("A cursor or a COPY takes a query");
    return query;
  }

  Own read_declare() {
    Declare cursor;
    CARBON_ASSIGN(cursor.name, word("a cursor's name"));
    while (!take("cursor")) {
      if (is_at("scroll")) return lacks("Carbon's cursors only go forward");
      cursor.is_binary = is_at("binary") || cursor.is_binary;
      if (!take_any({"binary", "no scroll", "insensitive", "asensitive"})) return expected("CURSOR");
    }
    cursor.holds = !take("without hold") && take("with hold");
    CARBON_TRY(expect("for"));
    CARBON_ASSIGN(cursor.query, read_query(peek().start, text_.size()));
    while (!is_at_end()) next();
    return cursor;
  }

  Own read_fetch() {
    Fetch fetch{.only_moves = next().is("move")};
    take_any({"forward", "next"});
    if (take("all")) fetch.count = INT64_MAX;
    if (peek().kind == Token::Kind::number) {
      CARBON_ASSIGN(fetch.count, integer("a number of rows"));
    }
    if (take_any({"backward", "prior", "first", "last", "absolute", "relative", "-"}))
      return lacks("Carbon's cursors only go forward");
    take_any({"from", "in"});
    CARBON_ASSIGN(fetch.name, word("a cursor's name"));
    return fetch;
  }

  template <class Kind>
  Own read_name_or_all() {
    if (take("all")) return Kind();
    return word("a name").transform([](std::string named) { return Kind{std::move(named)}; });
  }

  /// From after an opening bracket. Gives where the closing one starts, and takes it.
  Result<std::size_t> skip_brackets() {
    for (int depth = 1; peek().kind != Token::Kind::end;) {
      const Token token = next();
      depth += (token.is("(") ? 1 : 0) - (token.is(")") ? 1 : 0);
      if (depth == 0) return token.start;
    }
    return expected("a closing bracket");
  }

  Result<ForDoor> read_copied() {
    if (take("(")) {
      const std::size_t from = peek().start;
      CARBON_ASSIGN(const std::size_t to, skip_brackets());
      return read_query(from, to);
    }
    const std::size_t from = peek().start;
    CARBON_TRY(name("a table, or a query in brackets"));
    const std::string_view table = text_.substr(from, taken_end() - from);
    std::string_view columns = "*";
    if (take("(")) {
      const std::size_t first = peek().start;
      CARBON_ASSIGN(const std::size_t to, skip_brackets());
      columns = text_.substr(first, to - first);
    }
    const std::string query = concat("SELECT ", columns, "\nFROM ", table);
    return ForDoor{query, Sort::of(query), std::string::npos};
  }

  Result<char> character() {
    take("as");
    CARBON_ASSIGN(const std::string given, text("a character"));
    if (given.size() != 1 || given == "\n" || given == "\r" || given == "\\" || is_ascii_alnum(given[0]))
      return refuse("A delimiter or a quote is one byte, and no letter, digit, backslash or line end");
    return given[0];
  }

  /// In brackets, or in the older form without them.
  Result<CopyFormat> read_copy_options() {
    CopyFormat format;
    std::optional<char> delimiter;
    std::optional<std::string> null;
    while (!is_at_end()) {
      if (take_any({"with", "(", ")", ",", "format"})) continue;
      const std::string option = to_lower(next().value());
      if (option == "csv" || option == "binary") {
        format.style = option == "csv" ? CopyFormat::Style::csv : CopyFormat::Style::binary;
      } else if (option == "header") {
        format.has_header = take_any({"true", "on", "1"}) || !take_any({"false", "off", "0"});
      } else if (option == "delimiter" || option == "quote") {
        CARBON_ASSIGN(const char given, character());
        (option == "quote" ? format.quote : delimiter.emplace()) = given;
      } else if (option == "null") {
        take("as");
        CARBON_ASSIGN(null, text("what stands for a null"));
      } else if ((option == "force_quote" && take("*")) || (option == "force" && take("quote *"))) {
        format.quotes_all = true;
      } else if (option != "text" && (option != "encoding" || !to_lower(next().value()).starts_with("utf"))) {
        return lacks("COPY takes FORMAT, HEADER, DELIMITER, NULL, QUOTE and FORCE_QUOTE *");
      }
    }
    const bool is_csv = format.style == CopyFormat::Style::csv;
    format.delimiter = delimiter.value_or(is_csv ? ',' : '\t');
    format.null = null.value_or(is_csv ? "" : "\\N");
    return format;
  }

  Own read_copy() {
    CARBON_ASSIGN(ForDoor query, read_copied());
    if (!take("to stdout"))
      return lacks("COPY only goes TO STDOUT here. To load files, use `carbon load` or COPY INTO");
    CARBON_ASSIGN(CopyFormat format, read_copy_options());
    return CopyOut{std::move(query), std::move(format)};
  }

  std::string_view text_;
  std::size_t start_;
};

}  // namespace

Result<std::vector<Command>> read_commands(std::string_view text) {
  if (!is_utf8(text)) return with_state(state::bad_encoding, "A statement must be UTF-8");
  std::vector<Command> commands;
  for (const sql::Script::Piece& piece : sql::split_script(text, sql::duckdb_dialect).all()) {
    CARBON_ASSIGN(commands.emplace_back(), CommandReader(text, piece.start, piece.text.size()).read());
  }
  if (commands.empty()) commands.emplace_back(Nothing());
  return commands;
}

const ForDoor* for_door(const Command& command) {
  if (const auto* cursor = std::get_if<Declare>(&command)) return &cursor->query;
  if (const auto* copy = std::get_if<CopyOut>(&command)) return &copy->query;
  return std::get_if<ForDoor>(&command);
}

}  // namespace carbon::pgwire
