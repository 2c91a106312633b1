#include <algorithm>
#include <array>

#include "access/condition_text.h"
#include "base/text.h"

namespace carbon::access {
namespace {

constexpr int max_nesting = 64;

/// When a SQL predicate is true, and when it is false. Where neither holds, it is null.
struct Truth {
  Condition holds;
  Condition fails;

  static Truth of(const Condition& two_valued) { return {two_valued, Condition::opposite(two_valued)}; }
  Truth negated_if(bool negated) && { return negated ? Truth{std::move(fails), std::move(holds)} : std::move(*this); }
};

Truth combine(Test test, std::vector<Truth> parts) {
  std::vector<Condition> holds;
  std::vector<Condition> fails;
  for (Truth& part : parts) {
    holds.push_back(std::move(part.holds));
    fails.push_back(std::move(part.fails));
  }
  return {Condition::join(test, std::move(holds)),
          Condition::join(test == Test::all ? Test::any : Test::all, std::move(fails))};
}

Truth compare(Test test, const std::string& column, const std::vector<Operand>& operands) {
  const auto leaf = [&](Test with) { return Condition{.test = with, .column = column, .operands = operands}; };
  const auto present_and = [&](Test with) {
    return Condition::join(Test::all, {{.test = Test::not_null, .column = column}, leaf(with)});
  };
  switch (test) {
    case Test::lt: return {leaf(test), leaf(Test::gt_eq)};
    case Test::lt_eq: return {leaf(test), leaf(Test::gt)};
    case Test::gt: return {leaf(test), leaf(Test::lt_eq)};
    case Test::gt_eq: return {leaf(test), leaf(Test::lt)};
    case Test::ne: return {present_and(test), leaf(Test::eq)};
    case Test::eq: return {leaf(test), present_and(Test::ne)};
    case Test::in: return {leaf(test), present_and(Test::not_in)};
    case Test::is_nan: return {leaf(test), present_and(Test::not_nan)};
    default: return {leaf(test), present_and(Test::not_starts_with)};
  }
}

bool is_word_part(char c) { return is_ascii_alnum(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80; }

class TextReader {
 public:
  explicit TextReader(std::string_view sql) : rest_(without_bom(sql)) {}

  Result<Condition> read() {
    CARBON_ASSIGN(Truth truth, read_joined(Test::any));
    take(";");
    if (!next().empty()) return expected("AND, OR or its end");
    return std::move(truth.holds);
  }

 private:
  struct Comparison {
    std::string_view sign;
    Test test;
    Test mirrored;
  };

  /// What is left, from its first token on.
  std::string_view next() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      if (!rest_.starts_with("--")) return rest_;
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    }
  }

  std::string_view next_word() {
    const std::string_view text = next();
    return {text.begin(), std::ranges::find_if_not(text, is_word_part)};
  }

  /// A keyword in any letter case, or a sign.
  bool take(std::string_view token) {
    const bool is_next = is_word_part(token[0]) ? equal_ignoring_case(next_word(), token) : next().starts_with(token);
    if (is_next) rest_.remove_prefix(token.size());
    return is_next;
  }

  /// Only if `after` follows, so that a column may have the name too.
  bool take_before(std::string_view word, char after) {
    const std::string_view before = rest_;
    if (take(word) && next().starts_with(after)) return true;
    rest_ = before;
    return false;
  }

  Failure expected(std::string_view what) {
    if (next().empty()) return bad_request("The row filter ends where it needs {}", what);
    return bad_request("The row filter needs {} at \"{}\"", what, printable(rest_.substr(0, 30)));
  }

  Result<void> need(std::string_view token) {
    if (!take(token)) return expected(token);
    return {};
  }

  Result<std::string> read_quoted(char quote) {
    if (!next().starts_with(quote)) return expected("text in single quotes");
    std::string text;
    for (std::size_t at = 1; at < rest_.size(); ++at) {
      const bool is_quote = rest_[at] == quote;
      if (is_quote) ++at;
      if (is_quote && !rest_.substr(at).starts_with(quote)) {
        rest_.remove_prefix(at);
        return text;
      }
      text += rest_[at];
    }
    return expected("a closing quote");
  }

  Result<std::string> read_argument() {
    CARBON_TRY(need("("));
    CARBON_ASSIGN(std::string text, read_quoted('\''));
    CARBON_TRY(need(")"));
    return text;
  }

  Result<std::vector<std::string>> read_name(std::string_view what) {
    std::vector<std::string> parts;
    for (bool more = true; more; more = take(".")) {
      if (next().starts_with('"') || rest_.starts_with('`')) {
        CARBON_ASSIGN(parts.emplace_back(), read_quoted(rest_[0]));
      } else {
        rest_.remove_prefix(parts.emplace_back(next_word()).size());
      }
      if (parts.back().empty()) return expected(what);
    }
    return parts;
  }

  Result<std::string> read_column() {
    CARBON_ASSIGN(const std::vector<std::string> parts, read_name("a column"));
    if (next().starts_with('(')) return bad_request("A row filter cannot call the function {}", join(parts, "."));
    return join(parts, ".");
  }

  /// Digits that no integer holds stay text, which a column's type reads exactly.
  std::optional<Operand> read_number() {
    const std::size_t sign = next().starts_with('-') ? 1 : 0;
    if (rest_.size() == sign || !std::string_view("0123456789.").contains(rest_[sign])) return std::nullopt;
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789.eE+-"));
    rest_.remove_prefix(digits.size());
    const std::optional<std::int64_t> whole = parse_integer(digits);
    return Operand::literal(whole ? json::Value(*whole) : json::Value(digits));
  }

  /// Nothing if what follows is no value, and so may be a column.
  Result<std::optional<Operand>> try_operand() {
    for (const char* type : {"DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIME"}) take_before(type, '\'');
    if (next().starts_with('\'')) {
      CARBON_ASSIGN(const std::string text, read_quoted('\''));
      return Operand::literal(json::Value(text));
    }
    for (const bool flag : {true, false}) {
      if (take(flag ? "TRUE" : "FALSE")) return Operand::literal(flag);
    }
    if (take("NULL")) return bad_request("A row filter cannot compare with NULL; use IS NULL");
    if (take_before("attribute", '(')) {
      CARBON_ASSIGN(std::string key, read_argument());
      return Operand{Operand::Source::attribute, std::move(key)};
    }
    for (const auto source : {Operand::Source::name, Operand::Source::groups}) {
      if (!take(source == Operand::Source::name ? "current_user" : "current_groups")) continue;
      if (take("(")) CARBON_TRY(need(")"));
      return Operand{source};
    }
    return read_number();
  }

  Result<Operand> read_value(bool in_list = false) {
    CARBON_ASSIGN(std::optional<Operand> operand, try_operand());
    if (!operand) return expected("a value, with text in single quotes,");
    if (operand->source == Operand::Source::groups && !in_list)
      return bad_request("current_groups() is a list; write COLUMN IN current_groups()");
    return *std::move(operand);
  }

  /// After its SELECT.
  Result<Truth> read_lookup(const std::string& column) {
    Lookup lookup;
    take("DISTINCT");
    CARBON_ASSIGN(lookup.column, read_column());
    CARBON_TRY(need("FROM"));
    CARBON_ASSIGN(lookup.name, read_name("a table"));
    std::vector<std::string> alias{lookup.name.back()};
    if (take("AS") || (!next_word().empty() && !equal_ignoring_case(next_word(), "WHERE"))) {
      CARBON_ASSIGN(alias, read_name("an alias"));
    }
    if (take("WHERE")) {
      CARBON_ASSIGN(Truth truth, read_joined(Test::any));
      lookup.where = std::move(truth.holds);
    }
    if (!take(")")) return expected("the ) that ends a SELECT of one column from one table");
    const auto unqualify = [start = to_lower(alias.back()) + '.'](std::string& name) {
      if (to_lower(name).starts_with(start)) name.erase(0, start.size());
    };
    unqualify(lookup.column);
    CARBON_ASSIGN(lookup.where, lookup.where.map([&](Condition leaf) {
      if (leaf.test != Test::member_of) unqualify(leaf.column);
      return leaf;
    }));
    return Truth::of({.test = Test::in, .column = column, .lookup = std::make_shared<const Lookup>(std::move(lookup))});
  }

  Result<Truth> read_list(const std::string& column) {
    const bool has_brackets = take("(");
    if (has_brackets && take("SELECT")) return read_lookup(column);
    std::vector<Operand> operands;
    for (bool more = !has_brackets || !next().starts_with(')'); more; more = has_brackets && take(",")) {
      CARBON_ASSIGN(operands.emplace_back(), read_value(true));
    }
    if (has_brackets) CARBON_TRY(need(")"));
    return compare(Test::in, column, operands);
  }

  Result<Truth> read_like(const std::string& column) {
    CARBON_ASSIGN(std::string start, read_quoted('\''));
    if (start.empty() || start.find_first_of("%_\\") != start.size() - 1 || !start.ends_with('%'))
      return bad_request("LIKE in a row filter takes only a start, as in 'abc%'; or use starts_with(COLUMN, 'a_c')");
    start.pop_back();
    return compare(Test::starts_with, column, {Operand::literal(json::Value(start))});
  }

  Result<Truth> read_between(const std::string& column) {
    CARBON_ASSIGN(const Operand least, read_value());
    CARBON_TRY(need("AND"));
    CARBON_ASSIGN(const Operand most, read_value());
    return combine(Test::all, {compare(Test::gt_eq, column, {least}), compare(Test::lt_eq, column, {most})});
  }

  /// After the column's IS.
  Result<Truth> read_is(const std::string& column) {
    const bool negated = take("NOT");
    if (take("NULL"))
      return Truth{{.test = Test::is_null, .column = column}, {.test = Test::not_null, .column = column}}.negated_if(
          negated);
    const bool is_distinct = take("DISTINCT") && take("FROM");
    if (!is_distinct && to_upper(next_word()) != "TRUE" && to_upper(next_word()) != "FALSE")
      return expected("NULL, TRUE, FALSE or DISTINCT FROM");
    CARBON_ASSIGN(const Operand value, read_value());
    return Truth{{Test::eq, {}, column, 0, {value}}, {Test::ne, {}, column, 0, {value}}}.negated_if(negated !=
                                                                                                    is_distinct);
  }

  const Comparison* take_comparison() {
    using enum Test;
    static constexpr auto known = std::to_array<Comparison>({{"<=", lt_eq, gt_eq},
                                                             {">=", gt_eq, lt_eq},
                                                             {"<>", ne, ne},
                                                             {"!=", ne, ne},
                                                             {"==", eq, eq},
                                                             {"=", eq, eq},
                                                             {"<", lt, gt},
                                                             {">", gt, lt}});
    const auto* found = std::ranges::find_if(known, [&](const Comparison& each) { return take(each.sign); });
    return found != known.end() ? found : nullptr;
  }

  Result<Truth> read_from_column() {
    CARBON_ASSIGN(const std::string column, read_column());
    if (const Comparison* comparison = take_comparison()) {
      CARBON_ASSIGN(const Operand value, read_value());
      return compare(comparison->test, column, {value});
    }
    if (take("IS")) return read_is(column);
    const bool negated = take("NOT");
    const auto negate = [&](Truth truth) { return std::move(truth).negated_if(negated); };
    if (take("IN")) return read_list(column).transform(negate);
    if (take("LIKE")) return read_like(column).transform(negate);
    if (take("BETWEEN")) return read_between(column).transform(negate);
    if (negated) return expected("IN, LIKE or BETWEEN");
    return compare(Test::eq, column, {Operand::literal(true)});
  }

  Result<Truth> read_from_value(const Operand& value) {
    const Comparison* comparison = value.source != Operand::Source::groups ? take_comparison() : nullptr;
    if (comparison == nullptr) {
      if (value.source != Operand::Source::literal || !value.value().is_bool()) return expected("a comparison");
      return Truth::of(Condition::constant(value.value().get_bool()));
    }
    CARBON_ASSIGN(const std::string column, read_column());
    return compare(comparison->mirrored, column, {value});
  }

  Result<Truth> read_call(Test test) {
    CARBON_TRY(need("("));
    CARBON_ASSIGN(const std::string column, read_column());
    std::vector<Operand> operands;
    if (test == Test::starts_with) {
      CARBON_TRY(need(","));
      CARBON_ASSIGN(operands.emplace_back(), read_value());
    }
    CARBON_TRY(need(")"));
    return compare(test, column, operands);
  }

  Result<Truth> read_bracketed() {
    CARBON_ASSIGN(Truth inner, read_joined(Test::any));
    CARBON_TRY(need(")"));
    if (!take("IS")) return inner;
    const bool negated = take("NOT");
    CARBON_TRY(need("TRUE"));
    return Truth::of(inner.holds).negated_if(negated);
  }

  Result<Truth> read_predicate() {
    bool negated = false;
    while (take("NOT")) negated = !negated;
    const auto negate = [&](Truth truth) { return std::move(truth).negated_if(negated); };
    if (take("(")) return read_bracketed().transform(negate);
    if (take_before("starts_with", '(')) return read_call(Test::starts_with).transform(negate);
    if (take_before("isnan", '(')) return read_call(Test::is_nan).transform(negate);
    if (take_before("is_member", '(')) {
      CARBON_ASSIGN(std::string group, read_argument());
      return negate(Truth::of({.test = Test::member_of, .column = std::move(group)}));
    }
    CARBON_ASSIGN(const std::optional<Operand> value, try_operand());
    return (value ? read_from_value(*value) : read_from_column()).transform(negate);
  }

  Result<Truth> read_joined(Test test) {
    if (++depth_ > 2 * max_nesting) return bad_request("A row filter can be nested at most {} deep", max_nesting);
    std::vector<Truth> parts;
    for (bool more = true; more; more = take(test == Test::any ? "OR" : "AND")) {
      CARBON_ASSIGN(parts.emplace_back(), test == Test::any ? read_joined(Test::all) : read_predicate());
    }
    --depth_;
    return combine(test, std::move(parts));
  }

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

Result<Condition> parse_condition_text(std::string_view sql) { return TextReader(sql).read(); }

}  // namespace carbon::access
