#include "engine/duckdb/spelling.h"

#include <algorithm>

#include "base/text.h"
#include "engine/duckdb/text.h"

namespace carbon::engine::duck {
namespace {

using sql::Reader;
using sql::Token;

constexpr std::size_t max_block_statements = 100;

bool is_over(const Reader& reader) { return reader.peek().kind == Token::Kind::end; }

Result<Request> split_block(const Rewriting& typed, Reader& reader, sql::Purpose purpose) {
  Request block{.is_block = true};
  while (!reader.take("end")) {
    if (reader.take(";")) continue;
    const std::size_t start = reader.peek().start;
    if (block.statements.size() == max_block_statements && purpose != sql::Purpose::sync)
      return reader.refuse(fmt::format("A block takes at most {} statements", max_block_statements));
    while (!is_over(reader) && !reader.is_at(";")) reader.next();
    if (is_over(reader)) return reader.expected("a semicolon and END to close the block");
    block.statements.push_back(typed.part(start, reader.taken_end()));
  }
  if (block.statements.empty()) return reader.refuse("The block has no statement");
  CARBON_TRY(reader.expect_end());
  return block;
}

/// `ADD COLUMNS (a INT, b INT)` becomes an ADD COLUMN for each, and DROP COLUMNS likewise. Nothing for any other
/// statement.
std::vector<Rewriting> split_columns(const Rewriting& typed) {
  Reader reader = typed.reader();
  if (!reader.take_any({"alter table if exists", "alter table"}) || !reader.name("")) return {};
  const std::string before =
      typed.text().substr(0, reader.taken_end()) + (reader.is_at("add") ? " ADD COLUMN " : " DROP COLUMN ");
  if (!reader.take_any({"add columns (", "add column (", "drop columns (", "drop column ("})) return {};
  std::vector<Rewriting> statements;
  do {
    const std::size_t start = reader.peek().start;
    while (!is_over(reader) && !reader.is_at(",") && !reader.is_at(")")) skip_item(reader);
    statements.push_back(typed.part(start, std::max(start, reader.taken_end()), before));
  } while (statements.size() < max_block_statements && reader.take(","));
  return reader.take(")") && reader.is_at_end() ? statements : std::vector<Rewriting>();
}

/// A word that can follow a table and is no alias.
bool goes_on_with_clause(const Reader& reader) {
  constexpr auto words = std::to_array<std::string_view>(
      {"anti",  "asof",   "cross", "except",      "fetch",  "full",    "group", "having", "inner",      "intersect",
       "join",  "left",   "limit", "natural",     "offset", "on",      "order", "pivot",  "positional", "qualify",
       "right", "select", "semi",  "tablesample", "union",  "unpivot", "using", "when",   "where",      "window"});
  return std::ranges::any_of(words, [&](std::string_view word) { return reader.is_at(word); });
}

/// DuckDB has the alias before the version.
void respell_travel(const std::string& text, Reader& outer, Edits& edits) {
  Reader reader = outer;
  const std::size_t start = reader.peek().start;
  reader.take("for");
  const bool by_time = reader.take_any({"timestamp as of", "system_time as of"});
  if (!by_time && !reader.take_any({"version as of", "system_version as of"})) return;
  const std::size_t value = reader.peek().start;
  const auto ends_value = [&] {
    return reader.is_at_end() || goes_on_with_clause(reader) || reader.is_at("as") || reader.is_at("from") ||
           reader.is_at(",") || reader.is_at(")");
  };
  if (ends_value()) return;
  const bool is_marker = reader.take(":");
  if (!is_marker) reader.take_any({"-", "timestamp", "timestamptz", "date"});
  const bool is_literal =
      is_marker || reader.peek().kind == Token::Kind::text || reader.peek().kind == Token::Kind::number;
  if (!is_literal && !by_time) return;
  skip_item(reader);
  // After any other expression, an alias needs its AS.
  if (!is_literal || !reader.peek().is_name()) {
    while (!ends_value()) skip_item(reader);
  }
  const std::size_t end = reader.taken_end();
  std::string alias;
  if (reader.take("as") || (reader.peek().is_name() && !goes_on_with_clause(reader)))
    alias = concat("AS ", quoted_name(reader.next().value()), " ");
  edits.replace(
      start, reader.taken_end(),
      fmt::format("{}AT ({} => {})", alias, by_time ? "TIMESTAMP" : "VERSION", text.substr(value, end - value)));
  outer = reader;
}

/// Whether there was one.
bool take_comment(Reader& reader, Edits& edits, std::string& comment) {
  Reader ahead = reader;
  if (!ahead.take("comment") || ahead.peek().kind != Token::Kind::text || ahead.peek().has_numeric_escape())
    return false;
  comment = ahead.next().value();
  edits.replace(reader.peek().start, ahead.taken_end(), "");
  reader = ahead;
  return true;
}

/// Up to a comma or a closing bracket.
Result<void> take_column(Reader& reader, Edits& edits, Comments& comments) {
  const std::string name = reader.next().value();
  if (reader.is_at("timestamp_ntz")) edits.replace(reader.peek(), "TIMESTAMP");
  while (!is_over(reader) && !reader.is_at(",") && !reader.is_at(")")) {
    if (std::string comment; take_comment(reader, edits, comment)) {
      comments.of_columns[name] = std::move(comment);
    } else if (reader.is_at("as identity")) {
      return reader.refuse(
          "An Iceberg table cannot have a generated column; number rows with row_number(), or give them a uuid()");
    } else {
      skip_item(reader);
    }
  }
  return {};
}

/// The reader is in the brackets of a PARTITIONED BY, and ends after them.
void respell_transforms(Reader& reader, Edits& edits) {
  while (!is_over(reader) && !reader.take(")")) {
    const Token first = reader.peek();
    if (reader.is_at("years (") || reader.is_at("months (") || reader.is_at("days (") || reader.is_at("hours ("))
      edits.replace(first.end() - 1, first.end(), "");
    skip_item(reader);
  }
}

Result<void> respell_create(Reader& reader, Edits& edits, Comments& comments) {
  reader.take("if not exists");
  if (!reader.name("")) return {};
  if (reader.take("(")) {
    do {
      CARBON_TRY(take_column(reader, edits, comments));
    } while (reader.take(","));
    reader.take(")");
  }
  while (!is_over(reader) && !reader.is_at("as")) {
    const Token first = reader.peek();
    if (std::string comment; take_comment(reader, edits, comment)) {
      comments.of_table = std::move(comment);
    } else if (reader.take("using")) {
      if (!reader.take("iceberg"))
        return reader.refuse("Every table is an Iceberg table; write USING iceberg, or leave it out");
      edits.replace(first.start, reader.taken_end(), "");
    } else if (reader.take("partitioned by (")) {
      respell_transforms(reader, edits);
    } else if (reader.take("tblproperties")) {
      edits.replace(first, "WITH");
    } else if (reader.take("cluster by")) {
      edits.replace(first, "SORTED");
    } else if (reader.is_at("like") || reader.is_at("clone") || reader.is_at("shallow clone") ||
               reader.is_at("deep clone")) {
      return reader.refuse("To copy a table, write AS SELECT * FROM it, with LIMIT 0 for its columns alone");
    } else {
      skip_item(reader);
    }
  }
  return {};
}

Result<void> respell_alter(Reader& reader, Edits& edits, Comments& comments) {
  reader.take("if exists");
  if (!reader.name("")) return {};
  const std::size_t start = reader.peek().start;
  if (reader.take("set tblproperties")) {
    edits.replace(start, reader.taken_end(), "SET");
  } else if (reader.take_any({"unset tblproperties if exists", "unset tblproperties"})) {
    edits.replace(start, reader.taken_end(), "RESET");
  } else if (reader.take("cluster by")) {
    edits.replace(start, reader.taken_end(), "SET SORTED BY");
  } else if (reader.take("set partitioned by (")) {
    respell_transforms(reader, edits);
  } else if (reader.take_any({"add column if not exists", "add column", "add"})) {
    return take_column(reader, edits, comments);
  } else if (reader.take_any({"alter column", "alter", "change column"}) && reader.name("") &&
             reader.is_at("comment")) {
    return reader.refuse("Write COMMENT ON COLUMN TABLE.COLUMN IS '...'");
  }
  return {};
}

/// DuckDB takes a column that is written to only without its table. The reader is after UPDATE or MERGE INTO.
void respell_targets(Reader& reader, Edits& edits) {
  const Result<catalog::TypedName> table = reader.name("");
  if (!table) return;
  reader.take("as");
  const std::string alias =
      reader.is_at("set") || reader.is_at("using") ? table->parts.back().text : reader.next().value();
  const auto unqualify = [&] {
    Reader ahead = reader;
    if (equal_ignoring_case(ahead.next().value(), alias) && ahead.take("."))
      edits.replace(reader.peek().start, ahead.taken_end(), "");
  };
  for (bool is_in_set = false; !is_over(reader);) {
    if (reader.take("then insert (")) {
      do {
        unqualify();
        while (!is_over(reader) && !reader.is_at(",") && !reader.is_at(")")) reader.next();
      } while (reader.take(","));
      reader.take(")");
    } else if (reader.take("set") || (is_in_set && reader.take(","))) {
      is_in_set = true;
      unqualify();
    } else {
      is_in_set = is_in_set && !reader.is_at("from") && !reader.is_at("where");
      skip_item(reader);
    }
  }
}

}  // namespace

void skip_item(sql::Reader& reader) {
  int depth = 0;
  do {
    const Token token = reader.next();
    if (token.is("(") || token.is("[") || token.is("{")) ++depth;
    if (token.is(")") || token.is("]") || token.is("}")) --depth;
  } while (depth > 0 && !is_over(reader));
}

std::size_t skip_to_end(sql::Reader& reader) {
  std::size_t end = reader.peek().start;
  while (!is_over(reader)) {
    if (const Token token = reader.next(); !token.is(";")) end = token.end();
  }
  return end;
}

Result<Request> split_request(const Rewriting& typed, sql::Purpose purpose) {
  Reader reader = typed.reader();
  Request request{{typed}};
  if (reader.take("begin atomic")) {
    CARBON_ASSIGN(request, split_block(typed, reader, purpose));
  }
  for (Rewriting& statement : std::exchange(request.statements, {})) {
    std::vector<Rewriting> parts = split_columns(statement);
    request.is_block = request.is_block || parts.size() > 1;
    if (parts.empty()) parts.push_back(std::move(statement));
    request.statements.append_range(std::views::as_rvalue(parts));
  }
  return request;
}

Rewriting with_duckdb_names(const Rewriting& statement) {
  Edits edits;
  for (Reader reader = statement.reader(); !is_over(reader);) {
    const Token token = reader.next();
    if (token.kind == Token::Kind::quoted && token.typed.starts_with('`'))
      edits.replace(token, quoted_name(token.value()));
    const bool may_travel = token.is_name() && !token.is("select") &&
                            (reader.is_at("for") || reader.is_at("version") || reader.is_at("timestamp") ||
                             reader.is_at("system_version") || reader.is_at("system_time"));
    if (may_travel) respell_travel(statement.text(), reader, edits);
  }
  return statement.with(std::move(edits));
}

Result<Rewriting> with_duckdb_clauses(const Rewriting& statement, Comments& comments) {
  Edits edits;
  Reader reader = statement.reader();
  skip_preamble(reader);
  const std::size_t start = reader.peek().start;
  if (reader.take_any({"create table", "create or replace table"})) {
    CARBON_TRY(respell_create(reader, edits, comments));
  } else if (reader.take("alter table")) {
    CARBON_TRY(respell_alter(reader, edits, comments));
  } else if (reader.take_any({"merge into", "update"})) {
    respell_targets(reader, edits);
  } else if (reader.take_any({"show columns from", "show columns in", "describe table extended",
                              "describe table formatted", "describe extended", "describe formatted", "describe query",
                              "desc extended"}) &&
             (reader.peek().is_name() || reader.is_at("("))) {
    edits.replace(start, reader.taken_end(), "DESCRIBE");
  }
  return statement.with(std::move(edits));
}

void skip_preamble(sql::Reader& reader) {
  reader.take_any({"explain analyze", "explain"});
  if (!reader.is_at("with")) return;
  const auto is_verb = [&](std::string_view word) { return reader.is_at(word); };
  while (!is_over(reader) && std::ranges::none_of(std::array{"delete", "insert", "merge", "select", "update"}, is_verb))
    skip_item(reader);
}

std::optional<Rewriting> with_stars_by_name(const Rewriting& statement) {
  Reader reader = statement.reader();
  skip_preamble(reader);
  if (!reader.take("merge into")) return std::nullopt;
  std::optional<Edits> edits;
  while (!is_over(reader)) {
    const std::size_t start = reader.peek().start;
    const bool updates = reader.take("then update set *");
    if (updates || reader.take("then insert *")) {
      (edits ? *edits : edits.emplace())
          .replace(start, reader.taken_end(), updates ? "THEN UPDATE BY NAME" : "THEN INSERT BY NAME");
    } else {
      skip_item(reader);
    }
  }
  return edits.transform([&](const Edits& all) { return statement.with(all); });
}

}  // namespace carbon::engine::duck
