#include "engine/duckdb/translation.h"

#include <algorithm>
#include <ranges>

#include "base/limits.h"
#include "base/text.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/foreign_scan.h"
#include "engine/parameters.h"
#include "engine/session.h"

namespace carbon::engine::duck {
namespace {

constexpr int max_view_depth = 16;
constexpr std::size_t max_text_bytes = 16 * mib;

std::string_view type_in_duckdb(std::string_view type) {
  if (type == "TIMESTAMP") return "TIMESTAMPTZ";
  return type == "TIMESTAMP_NTZ" ? "TIMESTAMP" : type;
}

std::string schema_text(std::span<const std::string> space) {
  return concat(catalog_name, ".", quoted_name(join(space, ".")));
}

std::string table_text(const Name& name) {
  return concat(schema_text(std::span(name.begin(), name.end() - 1)), ".", quoted_name(name.back()));
}

/// A quoted part may hold several levels, which is how a namespace of more than two is named.
Name levels_of(std::span<const std::string> parts) {
  const std::string dotted = join(parts, ".");
  return split(dotted, '.') | std::ranges::to<Name>();
}

bool describes(const std::string& word) {
  return std::ranges::contains(std::array{"describe", "desc", "show", "summarize"}, word);
}

Failure read_only(const Name& name) {
  return forbidden("{} is in a foreign database, which SQL can only read", join(name, "."));
}

/// What the names in a statement and its views stand for, as far as that is known yet.
struct Naming {
  const Name& connections;
  const lake::Objects& known;
  lake::Wanted wanted;
  Name target;
};

/// Gives the tables of one query their whole names.
class Qualifier {
 public:
  Qualifier(Text& text, const Name& space, Naming& naming, int depth)
      : text_(text), space_(space), naming_(naming), depth_(depth) {}

  Result<void> run(const Parsed& parsed, const Contents& contents) {
    for (TableUse use : contents.tables) {
      if (use.position >= text_.original().size()) use.position = position_of(use, contents);
      CARBON_TRY(qualify(use));
    }
    if (!parsed.target.empty()) CARBON_TRY(qualify_target(parsed));
    // A column that is named through its table's three-part name.
    for (const Text::Dotted& name : text_.names()) {
      const auto is_its_table = [&](const TableUse& use) {
        return use.name.size() == 3 && name.parts.size() > 3 &&
               std::ranges::equal(use.name, std::views::take(name.parts, 3));
      };
      if (std::ranges::any_of(contents.tables, is_its_table)) {
        text_.replace(name.starts[0], name.starts[2],
                      is_foreign(name.parts) ? "" : schema_text(std::span(name.parts).first(2)) + '.');
      }
    }
    return {};
  }

 private:
  bool is_foreign(const Name& name) const { return std::ranges::contains(naming_.connections, name.front()); }

  static Result<std::string> scan_of(const Name& name) {
    if (name.size() != 3)
      return bad_request("A foreign table is named as CONNECTION.SCHEMA.TABLE, not {}", join(name, "."));
    return fmt::format("(FROM {}({}, {}, {}))", foreign_function, quoted_text(name[0]), quoted_text(name[1]),
                       quoted_text(name[2]));
  }

  Result<Name> whole_name(const Name& name) const {
    if (name.size() == 3 && is_foreign(name)) return name;
    if (name.size() == 1 && space_.empty()) {
      return bad_request("The table {0} has no namespace: write NAMESPACE.{0}, or give the statement one",
                         name.front());
    }
    Name whole = name.size() == 1 ? space_ : levels_of(std::span(name.begin(), name.end() - 1));
    whole.push_back(name.back());
    return whole;
  }

  static Failure not_a_name(const Name& name) {
    return forbidden("{} is not a table's name: a file is not allowed as a table", join(name, "."));
  }

  /// The parser keeps none for the table of a DELETE, a MERGE or a DESCRIBE.
  std::size_t position_of(const TableUse& use, const Contents& contents) const {
    const auto found = std::ranges::find_if(text_.names(), [&](const Text::Dotted& name) {
      const std::string& word = name.word_before;
      return name.parts == use.name && (use.is_target || word != "into") &&
             !std::ranges::contains(contents.tables, name.starts.front(), &TableUse::position) &&
             (describes(word) || std::ranges::contains(std::array{"from", "into", "truncate", "table"}, word));
    });
    return found != text_.names().end() ? found->starts.front() : text_.original().size();
  }

  Result<void> qualify(const TableUse& use) {
    auto found =
        std::ranges::lower_bound(text_.names(), use.position, {}, [](const auto& name) { return name.starts.front(); });
    if (found == text_.names().end() || found->starts.front() != use.position) return not_a_name(use.name);
    // In `alias: table`, the position is the alias's.
    if (use.has_alias && trim(std::string_view(text_.original()).substr(found->end)).starts_with(':')) ++found;
    if (found == text_.names().end() || found->parts != use.name) return not_a_name(use.name);
    CARBON_ASSIGN(const Name name, whole_name(use.name));
    if (is_foreign(name) && use.is_target) return read_only(name);
    if (!is_foreign(name)) naming_.wanted[name] = std::max(naming_.wanted[name], lake::History{use.travels});
    const auto known = naming_.known.find(name);
    const lake::View* view = known != naming_.known.end() ? std::get_if<lake::View>(&known->second) : nullptr;
    if (view != nullptr && (use.is_target || use.travels))
      return bad_request("{} is a view, and not a table", join(name, "."));
    CARBON_ASSIGN(std::string with, is_foreign(name)  ? scan_of(name)
                                    : view != nullptr ? subquery_of(*view, name)
                                                      : table_text(name));
    const bool is_described = found == text_.names().begin() + 1 && describes(found->word_before);
    if ((view != nullptr || is_foreign(name)) && !use.has_alias && !is_described)
      with += " AS " + quoted_name(name.back());
    text_.replace(found->starts.front(), found->end, std::move(with));
    return {};
  }

  Result<void> qualify_target(const Parsed& parsed) {
    const Name& target = parsed.target;
    const auto found = std::ranges::find_if(text_.names(), [&](const Text::Dotted& name) {
      return name.parts == target && std::ranges::contains(std::array{"into", "table", "exists"}, name.word_before);
    });
    if (found == text_.names().end()) return not_a_name(target);
    CARBON_ASSIGN(const Name name, whole_name(target));
    if (is_foreign(name)) return read_only(name);
    if (parsed.verb != Verb::create_table && parsed.verb != Verb::drop_table) naming_.wanted.try_emplace(name);
    naming_.target = name;
    text_.replace(found->starts.front(), found->end, table_text(name));
    return {};
  }

  Result<std::string> subquery_of(const lake::View& view, const Name& name) const {
    if (depth_ == max_view_depth)
      return bad_request("Views are nested more than {} deep, or in a circle", max_view_depth);
    Text text(with_plain_spaces(view.sql));
    const Result<Parsed> parsed = parse(text.original());
    if (!parsed || parsed->verb != Verb::read) {
      return bad_request("The view {} is not a query that DuckDB can run. {}", join(name, "."),
                         parsed ? "" : read_error(parsed.error()).error.message);
    }
    CARBON_ASSIGN(const Contents contents, inspect(*parsed));
    CARBON_TRY(Qualifier(text, view.space, naming_, depth_ + 1).run(*parsed, contents));
    text.drop_semicolon();
    const auto columns = view.columns | std::views::transform(quoted_name) | std::ranges::to<std::vector>();
    std::string query = concat("(SELECT * FROM (", text.edited(), "\n) AS v(", join(columns, ", "), "))");
    if (query.size() > max_text_bytes) return bad_request("The view {} is too large with those in it", join(name, "."));
    return query;
  }

  Text& text_;
  const Name& space_;
  Naming& naming_;
  int depth_;
};

/// `REPAIR TABLE name` has the form of a DROP TABLE.
Result<Parsed> parse_or_repair(const Text& text) {
  const std::vector<Text::Dotted>& names = text.names();
  if (names.size() != 3 || names[1].word_before != "repair" || names[2].word_before != "table")
    return parse(text.original());
  CARBON_ASSIGN(Parsed parsed, parse("DROP " + text.original().substr(names[1].starts.front())));
  parsed.verb = Verb::repair;
  return parsed;
}

/// The one check that counts, since it is of the very text that runs.
Result<Contents> check_inside_box(const std::string& sql) {
  CARBON_ASSIGN(const Parsed parsed, parse(sql));
  CARBON_ASSIGN(Contents contents, inspect(parsed, Author::translation));
  auto names = contents.tables | std::views::transform(&TableUse::name) | std::ranges::to<std::vector>();
  if (!parsed.target.empty()) names.push_back(parsed.target);
  for (const Name& name : names) {
    if (name.size() != 3 || name.front() != catalog_name)
      return forbidden("{} is outside the tenant's catalog", join(name, "."));
  }
  if (contents.show) return forbidden("A SHOW must be a statement by itself");
  return contents;
}

}  // namespace

void Translation::number_parameters(const std::vector<sql::Parameter>& parameters) {
  std::vector<std::string> used;
  for (const auto& [name, start, end] : typed_.markers()) {
    const auto given = std::ranges::find(parameters, name, &sql::Parameter::name);
    if (given == parameters.end()) {
      unbound_marker_ = unbound_marker_.value_or(name);
      continue;
    }
    const auto number = std::ranges::find(used, name) - used.begin() + 1;
    if (number > std::ssize(used)) {
      used.push_back(name);
      values.push_back(given->value);
    }
    typed_.replace(start, end, fmt::format("(CAST(${}::VARCHAR AS {}))", number, type_in_duckdb(given->type)));
  }
}

/// A view shows its own names only once it has been resolved. So all are asked for again until no more appear, and the
/// last answer is the one that counts.
Result<void> Translation::qualify(const sql::Query& query, const Parsed& parsed, const Contents& contents,
                                  lake::CatalogClient& catalog) {
  const Text unqualified = *numbered_;
  const auto is_view = [](const lake::Object& object) { return std::holds_alternative<lake::View>(object); };
  lake::Wanted asked;
  for (int round = 0; round <= 2 * max_view_depth; ++round) {
    Naming naming{query.connections, objects};
    CARBON_TRY(Qualifier(numbered_.emplace(unqualified), query.space, naming, 0).run(parsed, contents));
    target = naming.target;
    if (naming.wanted == asked) return {};
    asked = std::move(naming.wanted);
    CARBON_ASSIGN(objects, catalog.resolve(asked));
    if (round == 0 && std::ranges::none_of(std::views::values(objects), is_view)) return {};
  }
  return unavailable("The statement's views changed too often to be read at one moment; try again");
}

Result<void> Translation::translate(const sql::Query& query, lake::CatalogClient& catalog) {
  // DuckDB's own casts would round, and know other forms.
  std::vector<sql::Parameter> parameters = query.parameters;
  for (sql::Parameter& parameter : parameters) {
    CARBON_ASSIGN(parameter.value, parameter_text(parameter));
  }
  number_parameters(parameters);
  Text& text = numbered_.emplace(typed_.edited());
  const Result<Parsed> parsed = parse_or_repair(text);
  if (!parsed && unbound_marker_ && parsed.error().message.contains(R"(at or near \":)")) {
    return bad_request("The parameter :{} has no value", *unbound_marker_);
  }
  if (!parsed) return Failure(parsed.error());
  verb = parsed->verb;
  is_conditional = parsed->is_conditional;
  command = parsed->command;
  only_explains = parsed->only_explains;
  CARBON_ASSIGN(const Contents contents, inspect(*parsed));
  if (contents.show && equal_ignoring_case(text.names().front().parts.front(), "show")) {
    show = {contents.show->namespaces, contents.show->space.empty() ? query.space : levels_of(contents.show->space)};
    return {};
  }
  if (verb == Verb::create_schema || verb == Verb::drop_schema) {
    target = levels_of(parsed->target);
    return std::ranges::contains(query.connections, target.front()) ? read_only(target) : Result<void>();
  }
  CARBON_TRY(qualify(query, *parsed, contents, catalog));
  if (verb == Verb::repair) return {};
  sql = numbered_->edited();
  CARBON_ASSIGN(Contents final_contents, check_inside_box(sql));
  shadowed_words = std::move(final_contents.shadowed_words);
  return {};
}

Result<Translation> Translation::of(const sql::Query& query, lake::CatalogClient& catalog) {
  Translation translation(query.text);
  const Result<void> done = translation.translate(query, catalog);
  if (!done) return Failure(translation.explain(done.error()));
  return translation;
}

Error Translation::explain(const Error& error) const {
  auto [explained, was_raised, position] = read_error(error);
  // A read that fails on its values has left nothing behind.
  if (!was_raised && verb == Verb::read && explained.kind == ErrorKind::unprocessable)
    explained.kind = ErrorKind::bad_request;
  if (!position) return explained;
  const std::string_view before =
      std::string_view(typed_.original()).substr(0, typed_.origin_of(numbered_->origin_of(*position)));
  const auto starts_a_character = [](unsigned char c) { return (c & 0xC0U) != 0x80; };
  explained.message +=
      fmt::format(" (line {}, column {})", std::ranges::count(before, '\n') + 1,
                  std::ranges::count_if(before.substr(before.rfind('\n') + 1), starts_a_character) + 1);
  return explained;
}

}  // namespace carbon::engine::duck
