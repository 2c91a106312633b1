#include "engine/duckdb/translation.h"

#include <algorithm>
#include <ranges>

#include "base/limits.h"
#include "base/text.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/foreign_scan.h"
#include "engine/duckdb/spellings.h"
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

/// Gives the tables of one query their whole names.
class Qualifier {
 public:
  Qualifier(Text& text, const Name& space, const Name& connections, const CatalogClient* views, int depth)
      : text_(text), space_(space), connections_(connections), views_(views), depth_(depth) {}

  Result<void> run(const Parsed& parsed, const Contents& contents) {
    for (const TableUse& use : contents.tables) CARBON_TRY(qualify(use));
    if (!parsed.target.empty()) CARBON_TRY(qualify_target(parsed.target));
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
  bool is_foreign(const Name& name) const { return std::ranges::contains(connections_, name.front()); }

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

  Result<void> qualify(const TableUse& use) {
    const auto found =
        std::ranges::lower_bound(text_.names(), use.position, {}, [](const auto& name) { return name.starts.front(); });
    if (found == text_.names().end() || found->starts.front() != use.position || found->parts != use.name) {
      return not_a_name(use.name);
    }
    CARBON_ASSIGN(const Name name, whole_name(use.name));
    if (is_foreign(name) && use.is_target) return read_only(name);
    CARBON_ASSIGN(const std::optional<View> view,
                  views_ != nullptr && !is_foreign(name) ? views_->find_view(name) : std::nullopt);
    CARBON_ASSIGN(std::string with, is_foreign(name) ? scan_of(name) : table_text(name));
    if (view) {
      CARBON_ASSIGN(with, subquery_of(*view, name));
    }
    const bool is_described = found == text_.names().begin() + 1 && describes(found->word_before);
    if ((view || is_foreign(name)) && !use.has_alias && !is_described) with += " AS " + quoted_name(name.back());
    text_.replace(use.position, found->end, std::move(with));
    return {};
  }

  Result<void> qualify_target(const Name& target) {
    const auto found = std::ranges::find_if(text_.names(), [&](const Text::Dotted& name) {
      return name.parts == target && std::ranges::contains(std::array{"into", "table", "exists"}, name.word_before);
    });
    if (found == text_.names().end()) return not_a_name(target);
    CARBON_ASSIGN(const Name name, whole_name(target));
    if (is_foreign(name)) return read_only(name);
    text_.replace(found->starts.front(), found->end, table_text(name));
    return {};
  }

  Result<std::string> subquery_of(const View& view, const Name& name) const {
    if (depth_ == max_view_depth)
      return bad_request("Views are nested more than {} deep, or in a circle", max_view_depth);
    Text text(with_plain_spaces(view.sql));
    const Result<Parsed> parsed = parse(text.original());
    if (!parsed || parsed->verb != Verb::read) {
      return bad_request("The view {} is not a query that DuckDB can run. {}", join(name, "."),
                         parsed ? "" : read_error(parsed.error()).error.message);
    }
    CARBON_ASSIGN(const Contents contents, inspect(*parsed));
    CARBON_TRY(Qualifier(text, view.space, connections_, views_, depth_ + 1).run(*parsed, contents));
    text.drop_semicolon();
    const auto columns = view.columns | std::views::transform(quoted_name) | std::ranges::to<std::vector>();
    std::string query = concat("(SELECT * FROM (", text.edited(), "\n) AS v(", join(columns, ", "), "))");
    if (query.size() > max_text_bytes) return bad_request("The view {} is too large with those in it", join(name, "."));
    return query;
  }

  Text& text_;
  const Name& space_;
  const Name& connections_;
  const CatalogClient* views_;
  int depth_;
};

/// The one check that counts, since it is of the very text that runs. Gives the names in it.
Result<std::vector<Name>> check_inside_box(const std::string& sql) {
  CARBON_ASSIGN(const Parsed parsed, parse(sql));
  CARBON_ASSIGN(const Contents contents, inspect(parsed, Author::translation));
  auto names = contents.tables | std::views::transform(&TableUse::name) | std::ranges::to<std::vector>();
  if (!parsed.target.empty()) names.push_back(parsed.target);
  Spellings spellings;
  for (const Name& name : names) {
    if (const auto other = spellings.add(name)) {
      return bad_request("In one statement, DuckDB cannot tell {} from the same name in another letter case", *other);
    }
    if (name.size() != (parsed.verb > Verb::write ? 2 : 3) || name.front() != catalog_name) {
      return forbidden("{} is outside the tenant's catalog", join(name, "."));
    }
  }
  if (contents.show) return forbidden("A SHOW must be a statement by itself");
  return names;
}

/// DuckDB would describe a table by planning a scan, which takes a key. It has another way, whose parser knows no quote
/// inside a name.
std::optional<std::string> table_described_by(const std::string& sql) {
  const Text text(sql);
  const std::vector<Text::Dotted>& names = text.names();
  if (names.size() != 2 || names[1].parts.size() != 3 || join(names[1].parts, "").contains('"')) return std::nullopt;
  if (!std::ranges::contains(std::array{"describe", "desc", "show"}, names[1].word_before)) return std::nullopt;
  return table_text({names[1].parts[1], names[1].parts[2]});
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

Result<void> Translation::translate(const sql::Query& query, const CatalogClient* views) {
  // DuckDB's own casts would round, and know other forms.
  std::vector<sql::Parameter> parameters = query.parameters;
  for (sql::Parameter& parameter : parameters) {
    CARBON_ASSIGN(parameter.value, parameter_text(parameter));
  }
  number_parameters(parameters);
  Text& text = numbered_.emplace(typed_.edited());
  const Result<Parsed> parsed = parse(text.original());
  if (!parsed && unbound_marker_ && parsed.error().message.contains(R"(at or near \":)")) {
    return bad_request("The parameter :{} has no value", *unbound_marker_);
  }
  if (!parsed) return Failure(parsed.error());
  writes = parsed->verb != Verb::read;
  CARBON_ASSIGN(const Contents contents, inspect(*parsed));
  if (contents.show && equal_ignoring_case(text.names().front().parts.front(), "show")) {
    show = {contents.show->namespaces, contents.show->space.empty() ? query.space : levels_of(contents.show->space)};
    return {};
  }
  if (parsed->verb > Verb::write && std::ranges::contains(query.connections, levels_of(parsed->target).front()))
    return read_only(parsed->target);
  if (parsed->verb == Verb::create_schema) {
    sql = concat("CREATE SCHEMA ", parsed->is_conditional ? "IF NOT EXISTS " : "", schema_text(parsed->target));
  } else if (parsed->verb == Verb::drop_schema) {
    sql = concat("DROP SCHEMA ", parsed->is_conditional ? "IF EXISTS " : "", schema_text(parsed->target));
  } else {
    CARBON_TRY(Qualifier(text, query.space, query.connections, views, 0).run(*parsed, contents));
    sql = text.edited();
  }
  CARBON_ASSIGN(names, check_inside_box(sql));
  if (const auto table = table_described_by(sql)) sql = concat("FROM pragma_show(", quoted_text(*table), ")");
  return {};
}

Result<Translation> Translation::of(const sql::Query& query, const CatalogClient* views) {
  Translation translation(query.text);
  const Result<void> done = translation.translate(query, views);
  if (!done) return Failure(translation.explain(done.error()));
  return translation;
}

Error Translation::explain(const Error& error) const {
  auto [explained, position] = read_error(error);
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
