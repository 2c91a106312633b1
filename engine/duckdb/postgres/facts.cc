#include "engine/duckdb/postgres/facts.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/function/cast/cast_function_set.hpp>
#include <duckdb/function/scalar_function.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "base/text.h"
#include "engine/duckdb/raise.h"
#include "sql/pg_types.h"
#include "sql/reader.h"

namespace carbon::engine::duck::postgres {
namespace {

/// Its parts without their quotes, and with dots between them. Empty if it is no name.
std::string plain_name(std::string_view typed) {
  sql::Lexer lexer(typed, sql::duckdb_dialect);
  std::string plain;
  for (sql::Token token = lexer.next(); token.kind != sql::Token::Kind::end; token = lexer.next())
    plain += token.kind == sql::Token::Kind::quoted ? token.value() : to_lower(token.typed);
  return plain;
}

struct NameCast final : duckdb::BoundCastData {
  NameCast(const Facts& in, std::string of) : facts(in), type(std::move(of)) {}
  duckdb::unique_ptr<duckdb::BoundCastData> Copy() const override { return duckdb::make_uniq<NameCast>(facts, type); }

  const Facts& facts;
  std::string type;
};

bool cast_name(duckdb::Vector& source, duckdb::Vector& result, duckdb::idx_t count,
               duckdb::CastParameters& parameters) {
  const auto& cast = parameters.cast_data->Cast<NameCast>();
  const auto converted = [&](const duckdb::Value& value) {
    if (value.IsNull()) return duckdb::Value(result.GetType());
    if (result.GetType() == duckdb::LogicalType::VARCHAR)
      return duckdb::Value(cast.facts.name_of(cast.type, duckdb::UIntegerValue::Get(value)));
    const std::string& typed = duckdb::StringValue::Get(value);
    const std::optional<std::int64_t> number = cast.facts.number_of(cast.type, typed);
    if (!number && parameters.error_message == nullptr) raise(not_found("There is no {} named {}", cast.type, typed));
    if (!number) return duckdb::Value(result.GetType());
    return duckdb::Value::UINTEGER(static_cast<std::uint32_t>(*number)).WithType(result.GetType());
  };
  const bool is_constant = source.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR;
  result.SetVectorType(is_constant ? duckdb::VectorType::CONSTANT_VECTOR : duckdb::VectorType::FLAT_VECTOR);
  for (duckdb::idx_t row = 0; row < (is_constant ? 1 : count); ++row)
    result.SetValue(row, converted(source.GetValue(row)));
  return true;
}

}  // namespace

void Facts::add_to(Connection& connection) const {
  using duckdb::LogicalType;
  duckdb::ExtensionLoader loader(connection.database(), "carbon");
  const auto look_up = [this](duckdb::DataChunk& rows, duckdb::ExpressionState&, duckdb::Vector& result) {
    result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
    for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
      const duckdb::Value key = rows.data[1].GetValue(row);
      const std::string* fact = key.IsNull() ? nullptr : find(rows.data[0].GetValue(row).ToString(), key.ToString());
      result.SetValue(row, fact != nullptr ? duckdb::Value(*fact) : duckdb::Value(LogicalType::VARCHAR));
    }
  };
  duckdb::ScalarFunction function("carbon_fact", {LogicalType::VARCHAR, LogicalType::VARCHAR}, LogicalType::VARCHAR,
                                  look_up);
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  loader.RegisterFunction(std::move(function));

  for (const char* name : {"regclass", "regnamespace", "regproc", "regtype"}) {
    const LogicalType type = LogicalType(LogicalType::UINTEGER).WithAlias(name);
    loader.RegisterType(name, type);
    loader.RegisterCastFunction(LogicalType::VARCHAR, type, {cast_name, duckdb::make_uniq<NameCast>(*this, name)});
    loader.RegisterCastFunction(type, LogicalType::VARCHAR, {cast_name, duckdb::make_uniq<NameCast>(*this, name)});
    loader.RegisterCastFunction(type, LogicalType::UINTEGER, duckdb::DefaultCasts::ReinterpretCast, 0);
  }
}

void Facts::set(const std::string& kind, Table facts) {
  Table& numbers = tables_[kind + " numbers"] = {};
  if (kind.starts_with("reg")) {
    for (const auto& [number, name] : facts) numbers[plain_name(name)] = number;
  }
  for (const sql::PgType& type : kind == "regtype" ? std::span(sql::pg_types) : std::span<const sql::PgType>()) {
    numbers[std::string(type.name)] = std::to_string(std::to_underlying(type.id));
    numbers[concat("_", type.name)] = numbers[concat(type.name, "[]")] = std::to_string(type.array);
  }
  tables_[kind] = std::move(facts);
}

const std::string* Facts::find(std::string_view kind, std::string_view key) const {
  const auto table = tables_.find(kind);
  if (table == tables_.end()) return nullptr;
  const auto fact = table->second.find(key);
  return fact != table->second.end() ? &fact->second : nullptr;
}

std::optional<std::int64_t> Facts::number_of(const std::string& type, std::string_view typed) const {
  if (const auto number = parse_integer(typed)) return number;
  std::string name = plain_name(typed);
  if (constexpr std::string_view system = "pg_catalog."; name.starts_with(system)) name.erase(0, system.size());
  const std::string* number = find(type + " numbers", name);
  if (number == nullptr) number = find(type + " numbers", concat(*find("session", "schema"), ".", name));
  return number != nullptr ? parse_integer(*number) : std::nullopt;
}

std::string Facts::name_of(std::string_view type, std::uint32_t number) const {
  const std::string* name = find(type, std::to_string(number));
  if (name == nullptr) return number == 0 ? "-" : std::to_string(number);
  const std::string in_path = *find("session", "schema") + '.';
  return name->starts_with(in_path) ? name->substr(in_path.size()) : *name;
}

}  // namespace carbon::engine::duck::postgres
