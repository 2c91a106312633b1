#include "engine/spark/relation.h"

#include <arrow/scalar.h>
#include <arrow/type.h>

#include "engine/parameters.h"

namespace carbon::engine::spark {
namespace {

namespace wire = ::spark::connect;
using arrow::Type;

template <class Scalar>
auto as(const arrow::Scalar& value) {
  return static_cast<const Scalar&>(value).value;
}

wire::Expression::Literal literal_of(const arrow::Scalar& value) {
  wire::Expression::Literal literal;
  switch (value.type->id()) {
    case Type::BOOL: literal.set_boolean(as<arrow::BooleanScalar>(value)); break;
    case Type::INT8: literal.set_tiny(as<arrow::Int8Scalar>(value)); break;
    case Type::INT16: literal.set_small(as<arrow::Int16Scalar>(value)); break;
    case Type::INT32: literal.set_integer(as<arrow::Int32Scalar>(value)); break;
    case Type::INT64: literal.set_big(as<arrow::Int64Scalar>(value)); break;
    case Type::FLOAT: literal.set_single(as<arrow::FloatScalar>(value)); break;
    case Type::DOUBLE: literal.set_real(as<arrow::DoubleScalar>(value)); break;
    case Type::STRING: literal.set_text(as<arrow::StringScalar>(value)->ToString()); break;
    case Type::DATE32: literal.set_date(as<arrow::Date32Scalar>(value)); break;
    case Type::TIMESTAMP:
      static_cast<const arrow::TimestampType&>(*value.type).timezone().empty()
          ? literal.set_timestamp_ntz(as<arrow::TimestampScalar>(value))
          : literal.set_timestamp(as<arrow::TimestampScalar>(value));
      break;
    case Type::DECIMAL128: {
      const auto& type = static_cast<const arrow::DecimalType&>(*value.type);
      literal.mutable_decimal()->set_digits(as<arrow::Decimal128Scalar>(value).ToString(type.scale()));
      literal.mutable_decimal()->set_precision(type.precision());
      literal.mutable_decimal()->set_scale(type.scale());
      break;
    }
    default: literal.mutable_null()->mutable_null();
  }
  return literal;
}

}  // namespace

Result<wire::Relation> relation_of(const sql::Query& query) {
  wire::Relation statement;
  statement.mutable_sql()->set_text(query.text);
  for (const sql::Parameter& parameter : query.parameters) {
    CARBON_ASSIGN(const auto value, read_parameter(parameter));
    *(*statement.mutable_sql()->mutable_arguments())[parameter.name].mutable_literal() = literal_of(*value);
  }
  if (query.row_limit >= INT32_MAX && !query.only_describes) return statement;
  wire::Relation limited;
  *limited.mutable_limit()->mutable_input() = std::move(statement);
  // One more shows that the result was cut. Spark runs nothing for a limit of 0.
  limited.mutable_limit()->set_rows(query.only_describes ? 0 : static_cast<std::int32_t>(query.row_limit + 1));
  return limited;
}

}  // namespace carbon::engine::spark
