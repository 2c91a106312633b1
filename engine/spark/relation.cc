#include "engine/spark/relation.h"

#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include "base/text.h"

namespace carbon::engine::spark {
namespace {

namespace wire = ::spark::connect;
using Literal = wire::Expression::Literal;

/// Each of these says whether the text is of the type.

template <class Scalar, class Value>
bool set(Literal& literal, void (Literal::*setter)(Value), const std::shared_ptr<arrow::DataType>& type,
         std::string_view text) {
  const auto parsed = arrow::Scalar::Parse(type, text);
  if (parsed.ok()) (literal.*setter)(static_cast<const Scalar&>(**parsed).value);
  return parsed.ok();
}

bool set_decimal(Literal& literal, std::string_view type, std::string_view text) {
  const std::vector<std::string_view> numbers = split(without_trailing(type.substr(type.find('(') + 1), ')'), ',');
  const auto precision = static_cast<std::int32_t>(parse_integer(numbers.front()).value());
  const auto scale = static_cast<std::int32_t>(parse_integer(numbers.back()).value());
  arrow::Decimal128 number;
  std::int32_t digits = 0;
  std::int32_t typed_scale = 0;
  if (!arrow::Decimal128::FromString(text, &number, &digits, &typed_scale).ok()) return false;
  if (digits > arrow::Decimal128::kMaxPrecision || typed_scale > arrow::Decimal128::kMaxScale) return false;
  const auto scaled = typed_scale > scale ? arrow::Decimal128(number.ReduceScaleBy(typed_scale - scale))
                                          : number.Rescale(typed_scale, scale);
  if (!scaled.ok() || !scaled->FitsInPrecision(precision)) return false;
  literal.mutable_decimal()->set_digits(scaled->ToString(scale));
  literal.mutable_decimal()->set_precision(precision);
  literal.mutable_decimal()->set_scale(scale);
  return true;
}

bool set_value(Literal& literal, std::string_view type, std::string_view text) {
  if (type == "BOOLEAN") return set<arrow::BooleanScalar>(literal, &Literal::set_boolean, arrow::boolean(), text);
  if (type == "TINYINT") return set<arrow::Int8Scalar>(literal, &Literal::set_tiny, arrow::int8(), text);
  if (type == "SMALLINT") return set<arrow::Int16Scalar>(literal, &Literal::set_small, arrow::int16(), text);
  if (type == "INT") return set<arrow::Int32Scalar>(literal, &Literal::set_integer, arrow::int32(), text);
  if (type == "BIGINT") return set<arrow::Int64Scalar>(literal, &Literal::set_big, arrow::int64(), text);
  if (type == "FLOAT") return set<arrow::FloatScalar>(literal, &Literal::set_single, arrow::float32(), text);
  if (type == "DOUBLE") return set<arrow::DoubleScalar>(literal, &Literal::set_real, arrow::float64(), text);
  if (type == "DATE") return set<arrow::Date32Scalar>(literal, &Literal::set_date, arrow::date32(), text);
  if (type.starts_with("DECIMAL")) return set_decimal(literal, type, text);
  const auto local = arrow::timestamp(arrow::TimeUnit::MICRO);
  if (type == "TIMESTAMP_NTZ") return set<arrow::TimestampScalar>(literal, &Literal::set_timestamp_ntz, local, text);
  return set<arrow::TimestampScalar>(literal, &Literal::set_timestamp, arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"),
                                     text) ||
         set<arrow::TimestampScalar>(literal, &Literal::set_timestamp, local, text);
}

}  // namespace

Result<wire::Relation> relation_of(const sql::Query& query) {
  wire::Relation statement;
  statement.mutable_sql()->set_text(query.text);
  for (const auto& [name, value, type] : query.parameters) {
    Literal& literal = *(*statement.mutable_sql()->mutable_arguments())[name].mutable_literal();
    if (!value) {
      literal.mutable_null()->mutable_null();
    } else if (type == "STRING") {
      literal.set_text(*value);
    } else if (!set_value(literal, type, trim(*value))) {
      return bad_request("The parameter {} is not a {}: \"{}\"", name, type, *value);
    }
  }
  if (query.row_limit >= INT32_MAX) return statement;
  wire::Relation limited;
  *limited.mutable_limit()->mutable_input() = std::move(statement);
  // One more shows that the result was cut.
  limited.mutable_limit()->set_rows(static_cast<std::int32_t>(query.row_limit + 1));
  return limited;
}

}  // namespace carbon::engine::spark
