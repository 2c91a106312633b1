#include "engine/results/postgres_encoder.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_decimal.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/util/decimal.h>
#include <arrow/util/key_value_metadata.h>

#include "base/codec.h"
#include "base/ids.h"
#include "base/text.h"
#include "engine/results/value_text.h"

namespace carbon::engine {
namespace {
namespace pg_rows {

using arrow::Type;
using sql::append_big_endian;
using sql::Pg;

constexpr const char* type_key = "postgres";

/// Appends a value that is not null. False if PostgreSQL's type cannot hold it.
using Write = bool (*)(std::string& out, const arrow::Array& column, std::int64_t row);

template <class Array>
auto value_at(const arrow::Array& column, std::int64_t row) {
  return static_cast<const Array&>(column).Value(row);
}

template <class Array, class Number>
bool write_integer(std::string& out, const arrow::Array& column, std::int64_t row) {
  append_big_endian(out, static_cast<Number>(value_at<Array>(column, row)));
  return true;
}

template <class Array, class Bits>
bool write_float(std::string& out, const arrow::Array& column, std::int64_t row) {
  append_big_endian(out, std::bit_cast<Bits>(value_at<Array>(column, row)));
  return true;
}

/// In digits of base 10,000, one of which ends at the decimal point.
template <class Unsigned>
void append_numeric(std::string& out, Unsigned size, bool is_negative, int scale) {
  constexpr std::array<unsigned, 5> tens{1, 10, 100, 1000, 10'000};
  std::array<std::int16_t, 12> digits{};
  std::size_t count = 0;
  if (const auto odd = static_cast<std::size_t>(scale % 4); odd > 0) {
    digits.at(count++) = static_cast<std::int16_t>(size % tens.at(odd) * tens.at(4 - odd));
    size /= tens.at(odd);
  }
  for (; size > 0; size /= 10'000) digits.at(count++) = static_cast<std::int16_t>(size % 10'000);
  std::size_t lowest = 0;
  while (lowest < count && digits.at(lowest) == 0) ++lowest;
  append_big_endian(out, static_cast<std::int16_t>(count - lowest));
  append_big_endian(out,
                    static_cast<std::int16_t>(lowest == count ? 0 : static_cast<int>(count) - 1 - ((scale + 3) / 4)));
  append_big_endian<std::int16_t>(out, is_negative ? 0x4000 : 0);
  append_big_endian(out, static_cast<std::int16_t>(scale));
  while (count > lowest) append_big_endian(out, digits.at(--count));
}

bool write_decimal(std::string& out, const arrow::Array& column, std::int64_t row) {
  const arrow::Decimal128 number(value_at<arrow::Decimal128Array>(column, row));
  const arrow::BasicDecimal128 size = arrow::BasicDecimal128::Abs(number);
  const int scale = static_cast<const arrow::DecimalType&>(*column.type()).scale();
  if (size.high_bits() == 0) {
    append_numeric(out, size.low_bits(), number.IsNegative(), scale);
  } else {
    const auto high = static_cast<__uint128_t>(static_cast<std::uint64_t>(size.high_bits()));
    append_numeric(out, (high << 64U) | size.low_bits(), number.IsNegative(), scale);
  }
  return true;
}

bool write_unsigned(std::string& out, const arrow::Array& column, std::int64_t row) {
  append_numeric(out, value_at<arrow::UInt64Array>(column, row), false, 0);
  return true;
}

/// Clients in C would cut a text at a NUL.
bool write_string(std::string& out, const arrow::Array& column, std::int64_t row) {
  const std::string_view text = value_at<arrow::StringArray>(column, row);
  out += text;
  return !text.contains('\0');
}

bool write_as_text(std::string& out, const arrow::Array& column, std::int64_t row) {
  const std::size_t start = out.size();
  append_text(out, column, row);
  return out.find('\0', start) == std::string::npos;
}

bool write_bytes(std::string& out, const arrow::Array& column, std::int64_t row) {
  out += value_at<arrow::BinaryArray>(column, row);
  return true;
}

bool write_uuid(std::string& out, const arrow::Array& column, std::int64_t row) {
  const Uuid id = Uuid::parse(value_at<arrow::StringArray>(column, row)).value();
  append_big_endian(out, id.high);
  append_big_endian(out, id.low);
  return true;
}

template <class Number>
bool append_moment(std::string& out, Number value, Number factor, Number epoch) {
  using Limits = std::numeric_limits<Number>;
  Number moved = value < 0 ? Limits::min() : Limits::max();
  if (!is_infinity(value) && (__builtin_mul_overflow(value, factor, &moved) ||
                              __builtin_sub_overflow(moved, epoch, &moved) || moved == Limits::min()))
    return false;
  append_big_endian(out, moved);
  return true;
}

bool write_date(std::string& out, const arrow::Array& column, std::int64_t row) {
  return append_moment(out, value_at<arrow::Date32Array>(column, row), 1, sql::pg_epoch_days);
}

bool write_timestamp(std::string& out, const arrow::Array& column, std::int64_t row) {
  const auto unit = static_cast<const arrow::TimestampType&>(*column.type()).unit();
  return append_moment<std::int64_t>(out, value_at<arrow::TimestampArray>(column, row),
                                     std::array{1'000'000, 1000, 1}.at(unit), sql::pg_epoch_days * sql::day_micros);
}

/// No engine has an interval finer than microseconds.
bool write_interval(std::string& out, const arrow::Array& column, std::int64_t row) {
  std::int64_t micros = 0;
  std::int32_t days = 0;
  std::int32_t months = 0;
  if (column.type_id() == Type::DURATION) {
    const auto parts = std::div(value_at<arrow::DurationArray>(column, row), sql::day_micros);
    days = static_cast<std::int32_t>(parts.quot);
    micros = parts.rem;
  } else if (column.type_id() == Type::INTERVAL_MONTHS) {
    months = value_at<arrow::MonthIntervalArray>(column, row);
  } else {
    const auto whole = value_at<arrow::MonthDayNanoIntervalArray>(column, row);
    std::tie(months, days, micros) = std::tuple(whole.months, whole.days, whole.nanoseconds / 1000);
  }
  append_big_endian(out, micros);
  append_big_endian(out, days);
  append_big_endian(out, months);
  return true;
}

struct Scalar {
  Pg type;
  Write write;
  std::int32_t modifier = -1;
};

constexpr std::int32_t modifier_of(std::int32_t precision, std::int32_t scale) {
  return (precision * 65'536) + scale + 4;
}

Scalar scalar_for(const arrow::DataType& type, Pg wanted) {
  switch (type.id()) {
    case Type::BOOL: return {Pg::boolean, write_integer<arrow::BooleanArray, std::int8_t>};
    case Type::INT8: return {Pg::int2, write_integer<arrow::Int8Array, std::int16_t>};
    case Type::UINT8: return {Pg::int2, write_integer<arrow::UInt8Array, std::int16_t>};
    case Type::INT16: return {Pg::int2, write_integer<arrow::Int16Array, std::int16_t>};
    case Type::UINT16: return {Pg::int4, write_integer<arrow::UInt16Array, std::int32_t>};
    case Type::INT32: return {Pg::int4, write_integer<arrow::Int32Array, std::int32_t>};
    case Type::UINT32:
      if (wanted == Pg::oid) return {Pg::oid, write_integer<arrow::UInt32Array, std::uint32_t>};
      return {Pg::int8, write_integer<arrow::UInt32Array, std::int64_t>};
    case Type::INT64: return {Pg::int8, write_integer<arrow::Int64Array, std::int64_t>};
    case Type::UINT64: return {Pg::numeric, write_unsigned, modifier_of(20, 0)};
    case Type::FLOAT: return {Pg::float4, write_float<arrow::FloatArray, std::uint32_t>};
    case Type::DOUBLE: return {Pg::float8, write_float<arrow::DoubleArray, std::uint64_t>};
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return {Pg::numeric, write_decimal, modifier_of(decimal.precision(), decimal.scale())};
    }
    case Type::STRING:
      if (wanted == Pg::uuid) return {Pg::uuid, write_uuid};
      return {wanted == Pg::json ? Pg::json : Pg::text, write_string};
    case Type::BINARY: return {Pg::bytea, write_bytes};
    case Type::DATE32: return {Pg::date, write_date};
    case Type::TIME64:
      if (static_cast<const arrow::TimeType&>(type).unit() == arrow::TimeUnit::NANO) break;
      return {Pg::time, write_integer<arrow::Time64Array, std::int64_t>};
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      if (timestamp.unit() == arrow::TimeUnit::NANO) break;
      return {timestamp.timezone().empty() ? Pg::timestamp : Pg::timestamptz, write_timestamp};
    }
    case Type::DURATION:
    case Type::INTERVAL_MONTHS:
    case Type::INTERVAL_MONTH_DAY_NANO: return {Pg::interval, write_interval};
    default: break;
  }
  return {arrow::is_nested(type.id()) ? Pg::json : Pg::text, write_as_text};
}

struct Column {
  explicit Column(const arrow::Field& field) : name(field.name()) {
    const std::string said = field.metadata() ? field.metadata()->Get(type_key).ValueOr("") : "";
    const arrow::DataType& type = *field.type();
    is_array = type.id() == Type::LIST && !arrow::is_nested(type.field(0)->type()->id());
    scalar = scalar_for(is_array ? *type.field(0)->type() : type, static_cast<Pg>(parse_integer(said).value_or(0)));
  }

  sql::PgColumn described() const {
    const std::int32_t item = std::to_underlying(scalar.type);
    return {name, is_array ? sql::pg_type(item)->array : item, scalar.modifier};
  }

  bool append(std::string& out, const arrow::Array& column, std::int64_t row, bool as_array) const {
    const std::size_t start = out.size();
    append_big_endian<std::int32_t>(out, -1);
    if (column.IsNull(row)) return true;
    const bool fits = as_array ? append_array(out, static_cast<const arrow::ListArray&>(column), row)
                               : scalar.write(out, column, row);
    sql::patch_length(out, start);
    return fits;
  }

  bool append_array(std::string& out, const arrow::ListArray& lists, std::int64_t row) const {
    const arrow::Array& values = *lists.values();
    const std::int32_t count = lists.value_length(row);
    const auto items = std::views::iota(lists.value_offset(row)) | std::views::take(count);
    append_big_endian<std::int32_t>(out, count > 0 ? 1 : 0);
    append_big_endian<std::int32_t>(out,
                                    std::ranges::any_of(items, [&](int item) { return values.IsNull(item); }) ? 1 : 0);
    append_big_endian(out, std::to_underlying(scalar.type));
    if (count == 0) return true;
    append_big_endian(out, count);
    append_big_endian<std::int32_t>(out, 1);
    return std::ranges::all_of(items, [&](int item) { return append(out, values, item, false); });
  }

  std::string name;
  bool is_array = false;
  Scalar scalar{};
};

class RowEncoder final : public Encoder {
 public:
  explicit RowEncoder(const arrow::Schema& schema) {
    for (const auto& field : schema.fields()) columns_.emplace_back(*field);
  }

  Result<std::int64_t> add(const arrow::RecordBatch& batch, std::size_t wanted_bytes) override {
    if (!std::in_range<std::int16_t>(columns_.size())) return too_large("A result has at most {} columns", INT16_MAX);
    const arrow::ArrayVector& arrays = batch.columns();
    std::int64_t row = 0;
    for (; row < batch.num_rows() && (row == 0 || chunk_.size() < wanted_bytes); ++row) {
      const std::size_t start = chunk_.size();
      chunk_ += "D....";
      append_big_endian(chunk_, static_cast<std::int16_t>(columns_.size()));
      for (const auto& [column, array] : std::views::zip(columns_, arrays)) {
        if (!column.append(chunk_, *array, row, column.is_array))
          return unprocessable(
              "The column {} has a value that PostgreSQL's {} cannot hold: a NUL character, or too far a time. Cast it",
              column.name, sql::pg_type(column.described().type)->sql_name);
      }
      sql::patch_length(chunk_, start + 1, 4);
    }
    return row;
  }

  std::size_t bytes() const override { return chunk_.size(); }
  Result<std::string> take() override {
    std::string full = chunk_;
    chunk_.clear();  // which keeps its room
    return full;
  }

 private:
  std::vector<Column> columns_;
  std::string chunk_;
};

}  // namespace pg_rows
}  // namespace

std::shared_ptr<arrow::Field> with_postgres_type(const arrow::Field& field, sql::Pg type) {
  return field.WithMetadata(arrow::key_value_metadata({pg_rows::type_key}, {std::to_string(std::to_underlying(type))}));
}

json::Array postgres_columns(const arrow::Schema& schema) {
  json::Array columns;
  for (const auto& field : schema.fields()) columns.push_back(json::write(pg_rows::Column(*field).described()));
  return columns;
}

std::unique_ptr<Encoder> make_postgres_encoder(const arrow::Schema& schema) {
  return std::make_unique<pg_rows::RowEncoder>(schema);
}

}  // namespace carbon::engine
