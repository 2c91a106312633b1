#include "pipelines/definition.h"

#include "base/text.h"
#include "pipelines/options.h"

namespace carbon::pipelines {
namespace {

using quality::OnFailure;
using TokenKind = sql::Token::Kind;

constexpr std::int64_t longest_seconds = 365LL * 24 * 3600;
constexpr auto units = std::to_array<std::pair<std::string_view, std::int64_t>>(
    {{"day", 24 * 3600}, {"hour", 3600}, {"minute", 60}, {"second", 1}});

/// What is between the brackets.
Result<std::string> read_bracketed(sql::Reader& reader, std::string_view text) {
  CARBON_TRY(reader.expect("("));
  const std::size_t start = reader.peek().start;
  for (int depth = 0; depth > 0 || !reader.is_at(")");) {
    if (reader.is_at(";") || reader.peek().kind == TokenKind::end) return reader.expected(")");
    const sql::Token token = reader.next();
    depth += (token.is("(") ? 1 : 0) - (token.is(")") ? 1 : 0);
  }
  const std::size_t end = std::max(start, reader.taken_end());
  reader.next();
  return std::string(text.substr(start, end - start));
}

Result<std::string> read_word(sql::Reader& reader, std::string_view what) {
  if (!reader.peek().is_name()) return reader.expected(what);
  return reader.next().value();
}

Result<Constraint> read_constraint(sql::Reader& reader, std::string_view text) {
  Constraint constraint;
  CARBON_ASSIGN(constraint.name, read_word(reader, "the check's name"));
  if (reader.take_any({"check", "expect"})) {
    CARBON_ASSIGN(constraint.predicate, read_bracketed(reader, text));
  } else if (reader.take("unique (")) {
    do {
      CARBON_ASSIGN(constraint.columns.emplace_back(), read_word(reader, "a column's name"));
    } while (reader.take(","));
    CARBON_TRY(reader.expect(")"));
  } else {
    return reader.expected("CHECK (predicate) or UNIQUE (columns)");
  }
  if (!reader.take("on violation") || reader.take_any({"block", "fail update"})) return constraint;
  constraint.on_failure = reader.is_at("warn") ? OnFailure::warn : OnFailure::set_aside;
  if (constraint.on_failure == OnFailure::set_aside && !constraint.columns.empty())
    return reader.expected("BLOCK or WARN, since a key is not about single rows");
  if (!reader.take_any({"warn", "set aside", "drop row"})) return reader.expected("BLOCK, SET ASIDE or WARN");
  return constraint;
}

Result<void> read_elements(sql::Reader& reader, std::string_view text, Definition& definition) {
  do {
    const sql::Reader at_start = reader;
    if (reader.take("constraint")) {
      CARBON_ASSIGN(Constraint constraint, read_constraint(reader, text));
      if (std::ranges::contains(definition.constraints, constraint.name, &Constraint::name))
        return at_start.refuse(concat("There are two checks ", constraint.name));
      definition.constraints.push_back(std::move(constraint));
    } else if (reader.is_at("check (") || reader.is_at("expect (") || reader.is_at("unique (")) {
      return reader.refuse("A check needs a name; write CONSTRAINT name before it");
    } else {
      CARBON_ASSIGN(definition.columns.emplace_back(), read_word(reader, "a column's name or CONSTRAINT"));
      if (!reader.is_at(",") && !reader.is_at(")"))
        return reader.refuse("A materialized view's column is a name alone; its type comes from the query");
    }
  } while (reader.take(","));
  return reader.expect(")");
}

Result<void> read_layout(sql::Reader& reader, std::string_view text, Definition& definition) {
  const std::size_t start = reader.peek().start;
  if (reader.take("comment")) {
    if (reader.peek().kind != TokenKind::text) return reader.expected("a comment in single quotes");
    reader.next();
  } else if (reader.take_any({"partitioned by", "sorted by", "cluster by", "tblproperties", "with"})) {
    CARBON_TRY(read_bracketed(reader, text));
  } else if (!reader.take("using iceberg")) {
    return reader.expected("AS, or a clause such as TARGET_LAG = '5 minutes'");
  }
  definition.layout += concat(definition.layout.empty() ? "" : " ", text.substr(start, reader.taken_end() - start));
  return {};
}

}  // namespace

quality::NewCheck Constraint::request() const {
  quality::NewCheck check{.kind = columns.empty() ? quality::CheckKind::sql : quality::CheckKind::unique,
                          .name = name,
                          .on_failure = on_failure};
  if (columns.empty()) check.predicate = predicate;
  if (!columns.empty()) check.columns = columns;
  return check;
}

Result<bool> Clauses::read_one(sql::Reader& reader) {
  const sql::Reader at_start = reader;
  const Clauses before = *this;
  bool is_repeated = false;
  if (reader.take("target_lag")) {
    reader.take("=");
    CARBON_ASSIGN(lag_seconds, reader.take_any({"none", "downstream"}) ? 0 : read_duration(reader));
    is_repeated = before.lag_seconds.has_value();
  } else if (reader.take("refresh_mode")) {
    reader.take("=");
    mode = mode_names.parse(to_lower(reader.peek().value()));
    if (!mode) return reader.expected("AUTO, INCREMENTAL or FULL");
    reader.next();
    is_repeated = before.mode.has_value();
  } else if (reader.take("run as")) {
    CARBON_ASSIGN(principal, read_principal(reader));
    is_repeated = before.principal.has_value();
  } else {
    return false;
  }
  if (is_repeated) return at_start.refuse("This clause is given twice");
  reader.take(",");
  return true;
}

Result<Declaration> parse_view(sql::Reader& reader, std::string_view text, IfTaken if_taken) {
  Declaration declared;
  Definition& definition = declared.definition;
  CARBON_ASSIGN(declared.if_taken, read_if_taken(reader, if_taken));
  const std::size_t first = reader.peek().start;
  CARBON_ASSIGN(declared.name, reader.name("the view's name"));
  if (reader.take("(")) CARBON_TRY(read_elements(reader, text, definition));
  while (!reader.take("as")) {
    CARBON_ASSIGN(const bool is_own, declared.clauses.read_one(reader));
    if (!is_own) CARBON_TRY(read_layout(reader, text, definition));
  }
  if (reader.is_at_end()) return reader.expected("a query");
  const std::size_t start = reader.peek().start;
  while (!reader.is_at(";") && reader.peek().kind != TokenKind::end) reader.next();
  CARBON_TRY(reader.expect_end());
  if (reader.taken_end() - first > max_definition_bytes)
    return too_large("A materialized view's definition has at most {} bytes", max_definition_bytes);
  definition.query = text.substr(start, reader.taken_end() - start);
  declared.indent = blanked(text.substr(0, start));
  return declared;
}

Result<IfTaken> read_if_taken(sql::Reader& reader, IfTaken so_far) {
  if (!reader.is_at("if not exists")) return so_far;
  if (so_far == IfTaken::replace) return reader.refuse("OR REPLACE and IF NOT EXISTS cannot go together");
  reader.take("if not exists");
  return IfTaken::pass;
}

Result<std::string> read_principal(sql::Reader& reader) {
  if (!reader.peek().is_name()) return reader.text("a principal's name");
  return reader.name("a principal's name").transform([](const catalog::TypedName& name) {
    return join(name.path(), ".");
  });
}

Result<std::int64_t> read_duration(sql::Reader& reader) {
  const sql::Reader at_start = reader;
  CARBON_ASSIGN(const std::string typed, reader.text("a time such as '5 minutes'"));
  const std::string lower = to_lower(trim(typed));
  const std::size_t digits = std::min(lower.find_first_not_of("0123456789"), lower.size());
  const std::optional<std::int64_t> count = parse_integer(lower.substr(0, digits));
  std::string_view word = trim(std::string_view(lower).substr(digits));
  if (word.size() > 2 && word.ends_with('s')) word.remove_suffix(1);
  const auto* const unit =
      std::ranges::find_if(units, [&](const auto& each) { return !word.empty() && each.first.starts_with(word); });
  if (!count || unit == units.end())
    return at_start.refuse(concat("\"", typed, "\" is no whole number of seconds, minutes, hours or days"));
  if (*count == 0 || *count > longest_seconds / unit->second)
    return at_start.refuse("The time must be from 1 second to 365 days");
  return *count * unit->second;
}

std::string duration_text(std::int64_t seconds) {
  const auto& [word, size] = *std::ranges::find_if(units, [&](const auto& each) { return seconds % each.second == 0; });
  return fmt::format("{} {}{}", seconds / size, word, seconds == size ? "" : "s");
}

std::string blanked(std::string_view text) {
  std::string blank;
  for (const char c : text) {
    const bool continues_character = (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
    if (!continues_character) blank += c == '\n' ? '\n' : ' ';
  }
  return blank;
}

}  // namespace carbon::pipelines
