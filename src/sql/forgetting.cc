#include "sql/forgetting.h"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

#include "base/text.h"
#include "sql/engines.h"
#include "sql/lexer.h"
#include "sql/protocol.h"
#include "state/names.h"

namespace carbon::sql {
namespace {

constexpr std::size_t least_text_bytes = 4;
constexpr std::size_t least_digits = 6;
constexpr std::string_view seal_mark = "Sealed: ";

bool has_value(const std::string& text, const Dialect& dialect, const Traces& traces) {
  const std::string lowered = to_lower(text);
  return std::ranges::any_of(traces.values, [&](const std::string& value) {
    if (!lowered.contains(value)) return false;
    return value.size() >= rare_text_bytes ||
           std::ranges::contains(literals_in(lowered, dialect), value, &Token::value);
  });
}

std::string redacted(const std::string& text, const Dialect& dialect, const Traces& traces) {
  std::string kept = without_literals(text, dialect);
  // One that was typed without its quotes, or with the wrong ones.
  for (const std::string& value : traces.values) {
    if (value.size() >= rare_text_bytes) boost::algorithm::ireplace_all(kept, value, "?");
  }
  return kept;
}

bool names_table(const std::string& text, const Dialect& dialect, const Traces& traces) {
  Lexer lexer(text, dialect);
  for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
    if (token.is_name() && equal_ignoring_case(token.value(), traces.table_name)) return true;
  }
  return false;
}

class Forgetting {
 public:
  Forgetting(const catalog::Context& context, const Traces& traces, bool apply)
      : context_(context), traces_(traces), apply_(apply) {}

  Forgotten counts;

  Result<void> run(const Guard& still_wanted) {
    for (database::Row last{0, std::string()};;) {
      CARBON_TRY(still_wanted());
      const database::Statement select{
          "SELECT created_ms, id, statement, engine, loaded, commits, fault, result_expires_ms, result_location, "
          "ended_ms, owner_id"
          " FROM statements WHERE tenant_id = $1 AND (created_ms, id) > ($2, $3) ORDER BY created_ms, id LIMIT 200",
          {context_.tenant().id, last[0], last[1]}};
      CARBON_ASSIGN(const database::Rows rows, context_.catalog().database.read(select));
      if (rows.empty()) return {};
      for (const database::Row& row : rows) CARBON_TRY(forget(row));
      if (!writes_.empty()) CARBON_TRY(context_.catalog().database.write(std::exchange(writes_, {})));
      last = rows.back();
    }
  }

 private:
  Result<void> forget(const database::Row& row) {
    if (row[0].integer() > traces_.before_ms || row[9].is_null()) return {};
    const std::string& text = row[2].text();
    CARBON_ASSIGN(const Engine* engine, engine_named(row[3].text()));
    const std::string lowered = to_lower(text);
    const std::string id = traces_.table.hex();
    // One that has not succeeded may have no record of its tables.
    const bool used_it = row[4].text().contains(id) || row[5].text().contains(id) ||
                         (!row[6].is_null() && names_table(text, engine->dialect, traces_));
    const bool is_searched = !traces_.owner || row[10].id<SubjectId>() == *traces_.owner;
    const bool has_text = used_it || (is_searched && has_value(text, engine->dialect, traces_));
    if (!has_text && !(lowered.contains(catalog::system_namespace) && lowered.contains("statements"))) return {};

    const std::string kept = has_text ? redacted(text, engine->dialect, traces_) : text;
    const auto fault = row[6].optional_text().transform([](const std::string& stored) {
      return json::serialize(
          to_json(Error{fault_in(json::parse_stored(stored).value()).kind, "Its error has been erased"}));
    });
    const bool has_result = row[6].is_null() && row[7].optional_integer().value_or(0) > 0;
    if (kept == text && fault == row[6].optional_text() && row[7].is_null()) return {};
    counts.statements += kept != text ? 1 : 0;
    counts.results += has_result ? 1 : 0;
    if (!apply_) return {};
    if (!row[8].is_null()) {
      CARBON_ASSIGN(const storage::StorePtr store, context_.store());
      CARBON_TRY(store->remove_all(row[8].text(), nullptr));
    }
    // A column that has no alias is named by its expression, so the manifest goes too.
    writes_.push_back(
        {"UPDATE statements SET statement = $3, fault = $4, manifest = NULL, small_result = NULL, result_bytes = 0,"
         " result_expires_ms = CASE WHEN result_storage IS NULL THEN NULL ELSE 0 END WHERE tenant_id = $1 AND id = $2",
         {context_.tenant().id, row[1], kept, fault}});
    return {};
  }

  const catalog::Context& context_;
  const Traces& traces_;
  const bool apply_;
  std::vector<database::Statement> writes_;
};

}  // namespace

Result<Forgotten> forget_statements(const catalog::Context& context, const Traces& traces, bool apply,
                                    const Guard& still_wanted) {
  Forgetting forgetting(context, traces, apply);
  CARBON_TRY(forgetting.run(still_wanted));
  for (database::Row last(2, std::string());;) {
    const database::Statement select{
        "SELECT owner_id, id, statement FROM saved_queries WHERE tenant_id = $1 AND (owner_id, id) > ($2, $3) ORDER BY "
        "owner_id, id LIMIT 200",
        {context.tenant().id, last[0], last[1]}};
    CARBON_ASSIGN(const database::Rows rows, context.catalog().database.read(select));
    if (rows.empty()) return forgetting.counts;
    forgetting.counts.saved_queries += std::ranges::count_if(rows, [&](const database::Row& row) {
      return (!traces.owner || row[0].id<SubjectId>() == *traces.owner) &&
             has_value(row[2].text(), duckdb_dialect, traces);
    });
    last = rows.back();
  }
}

std::vector<std::string> telling_values(std::string_view condition) {
  std::vector<std::string> values;
  for (const Token& literal : literals_in(condition, duckdb_dialect)) {
    if (literal.value().size() >= (literal.kind == Token::Kind::number ? least_digits : least_text_bytes))
      values.push_back(to_lower(literal.value()));
  }
  return values;
}

Result<std::int64_t> count_unfinished(const catalog::Context& context, std::int64_t before_ms) {
  const database::Statement select{
      "SELECT count(*) FROM statements WHERE tenant_id = $1 AND ended_ms IS NULL AND created_ms <= $2",
      {context.tenant().id, before_ms}};
  return context.catalog().database.read(select).transform(
      [](const database::Rows& rows) { return rows[0][0].integer(); });
}

void seal(const catalog::Context& context, Error& error) {
  const Result<identity::KeyringPtr> keyring = context.keyring();
  error.message = keyring ? concat(seal_mark, (*keyring)->seal(printable_lines(error.message.substr(0, 900))))
                          : keyring.error().message;
}

bool is_sealed(std::string_view message) { return message.starts_with(seal_mark); }

Result<std::string> unsealed(const catalog::Context& context, std::string_view message) {
  CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
  return keyring->unseal(message.substr(seal_mark.size()));
}

}  // namespace carbon::sql
