#include "engine/duckdb/translation.h"

#include <algorithm>
#include <ranges>

#include "base/limits.h"
#include "base/text.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/foreign_scan.h"
#include "engine/duckdb/metadata_tables.h"
#include "engine/duckdb/parameters.h"
#include "engine/session.h"

namespace carbon::engine::duck {
namespace {

constexpr int max_view_depth = 16;
constexpr std::size_t max_text_bytes = 16 * mib;

std::string schema_text(std::span<const std::string> space) {
  return concat(catalog_name, ".", quoted_name(join(space, ".")));
}

bool describes(const std::string& word) {
  return std::ranges::contains(std::array{"describe", "desc", "show", "summarize"}, word);
}

/// Gives the tables of one query their whole names.
class Qualifier {
 public:
  Qualifier(Text& text, const Name& space, const sql::Query& query, Names& names, int depth)
      : text_(text), space_(space), query_(query), names_(names), depth_(depth) {}

  Name target;

  Result<void> run(const Parsed& parsed, const Contents& contents) {
    for (TableUse use : contents.tables) {
      if (use.position >= text_.original().size()) use.position = position_of(use, contents);
      if (const Result<void> done = qualify(use); !done) return placed(Failure(done.error()), use.position);
    }
    if (!parsed.target.empty()) CARBON_TRY(qualify_target(parsed));
    // A column that is named through its table's three-part name.
    for (const Text::Dotted& name : text_.names()) {
      const auto is_its_table = [&](const TableUse& use) {
        return use.name.size() > 1 && name.parts.size() == use.name.size() + 1 &&
               std::ranges::equal(use.name, std::views::take(name.parts, std::ssize(use.name)), equal_ignoring_case);
      };
      const auto table = std::ranges::find_if(contents.tables, is_its_table);
      const bool is_a_table =
          std::ranges::contains(contents.tables, name.parts, &TableUse::name) || name.parts == parsed.target;
      if (table == contents.tables.end() || is_a_table || (table->name.size() == 2 && !inlined_.contains(table->name)))
        continue;
      const std::size_t levels = table->name.size() - 1;
      text_.edits.replace(name.starts[0], name.starts[levels],
                          inlined_.contains(table->name) ? "" : schema_text(std::span(name.parts).first(levels)) + '.');
    }
    return {};
  }

 private:
  Result<catalog::TypedName> whole_name(const Text::Dotted& name) const {
    if (name.parts.size() == 3 && is_foreign(name.parts, query_)) return text_.typed(name);
    return text_.typed(name).in(space_);
  }

  static Result<std::string> scan_of(Name name) {
    if (name.size() == 2 && equal_ignoring_case(name.front(), catalog::system_namespace)) name.emplace_back();
    if (name.size() != 3)
      return bad_request("A foreign table is named as CONNECTION.SCHEMA.TABLE, not {}", join(name, "."));
    return fmt::format("(FROM {}({}, {}, {}))", foreign_function, quoted_text(name[0]), quoted_text(name[1]),
                       quoted_text(name[2]));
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

  /// A subquery in brackets, unless it is a table of the attached catalog.
  Result<std::string> text_for(const TableUse& use, const catalog::TypedName& typed) {
    if (is_foreign(typed.path(), query_)) return use.is_target ? read_only(typed.path()) : scan_of(typed.path());
    CARBON_ASSIGN(const Names::Found found,
                  names_.use(typed, lake::History{use.travels || (use.is_target && query_.is_secret())}));
    if (use.is_target) target = found.name;
    const lake::View* view = std::get_if<lake::View>(found.object);
    if (view == nullptr && found.metadata_table.empty()) return table_text(found.name);
    if (use.is_target || use.travels)
      return bad_request("{} is a {}, and not a table", join(typed.path(), "."),
                         view != nullptr ? "view" : "metadata table");
    if (view != nullptr) return subquery_of(*view, found.name);
    return fmt::format("(FROM {}({}, {}))", metadata_function, quoted_text(found.metadata_table),
                       quoted_text(join(found.name, "\x1F")));
  }

  Result<void> qualify(const TableUse& use) {
    auto found =
        std::ranges::lower_bound(text_.names(), use.position, {}, [](const auto& name) { return name.starts.front(); });
    if (found == text_.names().end() || found->starts.front() != use.position) return not_a_name(use.name);
    // In `alias: table`, the position is the alias's.
    if (use.has_alias && trim(std::string_view(text_.original()).substr(found->end)).starts_with(':')) ++found;
    if (found == text_.names().end() || found->parts != use.name) return not_a_name(use.name);
    CARBON_ASSIGN(const catalog::TypedName typed, whole_name(*found));
    CARBON_ASSIGN(std::string with, text_for(use, typed));
    if (with.starts_with('(')) {
      inlined_.insert(use.name);
      const bool is_described = found == text_.names().begin() + 1 && describes(found->word_before);
      if (!use.has_alias && !is_described) with += " AS " + quoted_name(use.name.back());
    }
    text_.edits.replace(found->starts.front(), found->end, std::move(with));
    return {};
  }

  Result<Name> find_target(const Parsed& parsed, const catalog::TypedName& typed) {
    if (is_foreign(typed.path(), query_)) return read_only(typed.path());
    if (parsed.verb == Verb::create_table) {
      CARBON_ASSIGN(const catalog::Match match, names_.match(typed, false));
      if (!parsed.replaces || !match.is_found) return match.name;
      if (match.is_view)
        return bad_request("{} is a view, which a table cannot replace; drop it first", join(match.name, "."));
    }
    const bool must_exist = !parsed.is_conditional && !parsed.replaces;
    CARBON_ASSIGN(const Names::Found found, names_.use(typed, lake::History::no, Names::Need{must_exist}));
    if (!found.metadata_table.empty())
      return bad_request("{} is a metadata table, which cannot be written", join(typed.path(), "."));
    return found.name;
  }

  Result<void> qualify_target(const Parsed& parsed) {
    const auto found = std::ranges::find_if(text_.names(), [&](const Text::Dotted& name) {
      return name.parts == parsed.target &&
             std::ranges::contains(std::array{"into", "table", "exists"}, name.word_before);
    });
    if (found == text_.names().end()) return not_a_name(parsed.target);
    const Result<Name> name =
        whole_name(*found).and_then([&](const auto& typed) { return find_target(parsed, typed); });
    if (!name) return placed(Failure(name.error()), found->starts.front());
    target = *name;
    text_.edits.replace(found->starts.front(), found->end, table_text(target));
    return {};
  }

  Result<std::string> query_of(const lake::View& view) const {
    Text text(with_plain_spaces(view.sql));
    CARBON_ASSIGN(const Parsed parsed, parse(text.original()));
    if (parsed.verb != Verb::read) return bad_request("It is not a query");
    CARBON_ASSIGN(const Contents contents, inspect(parsed));
    CARBON_TRY(Qualifier(text, view.space, query_, names_, depth_ + 1).run(parsed, contents));
    text.drop_semicolon();
    return text.edits.applied_to(text.original());
  }

  Result<std::string> subquery_of(const lake::View& view, const Name& name) const {
    if (depth_ == max_view_depth)
      return bad_request("Views are nested more than {} deep, or in a circle", max_view_depth);
    const Result<std::string> inner = query_of(view);
    if (!inner) {
      const Error error = read_error(inner.error()).error;
      return Failure({error.kind, depth_ > 0
                                      ? error.message
                                      : concat("The view ", join(name, "."), " cannot be read. ", error.message)});
    }
    if (inner->size() > max_text_bytes)
      return bad_request("The view {} is too large with those in it", join(name, "."));
    auto columns = view.columns | std::views::transform(quoted_name) | std::ranges::to<std::vector>();
    if (view.query_columns.empty()) return concat("(SELECT * FROM (", *inner, "\n) AS v(", join(columns, ", "), "))");
    // By name, since a star gives other columns once its table has changed.
    for (auto [column, inner_name] : std::views::zip(columns, view.query_columns))
      column = concat("v.", quoted_name(inner_name), " AS ", column);
    return concat("(SELECT ", join(columns, ", "), " FROM (", *inner, "\n) AS v)");
  }

  Text& text_;
  const Name& space_;
  const sql::Query& query_;
  Names& names_;
  int depth_;
  std::set<Name> inlined_;  ///< the names, as typed, that have become subqueries
};

/// The one check that counts, since it is of the very text that runs.
Result<Contents> check_inside_box(const std::string& sql) {
  CARBON_ASSIGN(const Parsed parsed, parse(sql));
  CARBON_ASSIGN(Contents contents, inspect(parsed, Author::translation));
  if (parsed.adds_computed_default)
    return bad_request("An Iceberg column's default is one fixed value; add the column without it, and UPDATE it");
  auto names = contents.tables | std::views::transform(&TableUse::name) | std::ranges::to<std::vector>();
  if (!parsed.target.empty()) names.push_back(parsed.target);
  for (const Name& name : names) {
    if (name.size() != 3 || name.front() != catalog_name)
      return forbidden("{} is outside the tenant's catalog", join(name, "."));
  }
  return contents;
}

/// An erasure changes its table as it goes, and with that what a condition on it would match.
Result<void> check_reads_others(const Contents& contents, const Name& target, const lake::Objects& objects) {
  const auto is_target = [&](const TableUse& use) {
    const Name name = catalog::TypedName::exactly({use.name[1], use.name[2]}).in({}).value().path();
    return objects.contains(name) && lake::uuid_of(objects.at(name)) == lake::uuid_of(objects.at(target));
  };
  if (std::ranges::count_if(contents.tables, is_target) <= 1) return {};
  return bad_request(
      "The condition must match the same rows each time, so it cannot read the table itself; write the keys out");
}

}  // namespace

std::string table_text(const Name& name) {
  return concat(schema_text(std::span(name.begin(), name.end() - 1)), ".", quoted_name(name.back()));
}

bool is_foreign(const Name& name, const sql::Query& query) {
  const bool is_system = equal_ignoring_case(name.front(), catalog::system_namespace);
  return std::ranges::contains(query.connections, name.front()) ||
         (is_system && std::ranges::contains(query.connections, catalog::system_namespace));
}

Failure read_only(const Name& name) {
  if (equal_ignoring_case(name.front(), catalog::system_namespace))
    return bad_request("{} is the catalog's own, and can only be read", join(name, "."));
  return forbidden("{} is in a foreign database, which SQL can only read", join(name, "."));
}

Result<void> Translation::translate(const sql::Query& query, Names& names) {
  Text typed(rewriting_.text());
  CARBON_ASSIGN(Numbered numbered, number_parameters(typed, query.parameters));
  const std::optional<Text::Marker> unbound = numbered.unbound;
  values = std::move(numbered.values);
  parameter_names = std::move(numbered.names);
  rewriting_ = rewriting_.with(std::move(typed.edits));
  const Result<Parsed> parsed = parse(sql());
  if (!parsed && unbound && parsed.error().message.contains(R"(at or near \":)")) {
    return placed(bad_request("The parameter :{} has no value", unbound->name),
                  read_error(parsed.error()).position.value_or(0));
  }
  if (!parsed) return Failure(parsed.error());
  verb = parsed->verb;
  is_conditional = parsed->is_conditional;
  replaces = parsed->replaces;
  has_open_pivot = parsed->has_open_pivot;
  command = parsed->command;
  only_explains = parsed->only_explains;
  shows_plan = parsed->shows_plan;
  CARBON_ASSIGN(const Contents contents, inspect(*parsed, query.load ? Author::translation : Author::user));
  const Text unqualified(sql());
  for (int round = 0; round <= 4 * max_view_depth; ++round) {
    Text text = unqualified;
    Qualifier qualifier(text, query.space, query, names, 0);
    CARBON_TRY(qualifier.run(*parsed, contents));
    CARBON_ASSIGN(const bool goes_on, names.settle());
    if (goes_on) continue;
    target = qualifier.target;
    rewriting_ = rewriting_.with(std::move(text.edits));
    CARBON_ASSIGN(Contents final_contents, check_inside_box(sql()));
    if (query.is_secret()) CARBON_TRY(check_reads_others(final_contents, target, names.objects()));
    shadowed_words = std::move(final_contents.shadowed_words);
    has_describe = final_contents.describes;
    return {};
  }
  return unavailable("The statement's views changed too often to be read at one moment; try again");
}

Result<Translation> Translation::of(const Rewriting& statement, const sql::Query& query, Names& names) {
  Translation translation(statement);
  const Result<void> done = translation.translate(query, names);
  if (!done) return Failure(translation.explain(done.error()));
  return translation;
}

Error Translation::explain(const Error& error) const {
  auto [explained, was_raised, position] = read_error(error);
  // A read that fails on its values has left nothing behind.
  if (!was_raised && verb == Verb::read && explained.kind == ErrorKind::unprocessable)
    explained.kind = ErrorKind::bad_request;
  // That is what subquery_of() calls a view's query.
  if (explained.message.contains(R"(Values list "v" does not have)"))
    explained.message += ". A view's query no longer gives that column; replace the view";
  if (position) explained.message += rewriting_.place_of(*position);
  return explained;
}

}  // namespace carbon::engine::duck
