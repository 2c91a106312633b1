#include "engine/results/value_checks.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_decimal.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <ranges>

#include "engine/results/value_text.h"

namespace carbon::engine {
namespace {

/// Says what is wrong with a value of an array that has no children.
using Inspection = std::optional<std::string_view> (*)(const arrow::Array&);

template <class List>
std::shared_ptr<arrow::Array> items_of(const arrow::Array& values) {
  const auto& lists = static_cast<const List&>(values);
  return lists.values()->Slice(lists.value_offset(0), lists.value_offset(lists.length()) - lists.value_offset(0));
}

/// A slice shares the children of the whole array, so each is cut to the slice's rows.
arrow::ArrayVector children_of(const arrow::Array& values) {
  switch (values.type_id()) {
    case arrow::Type::LIST:
    case arrow::Type::MAP: return {items_of<arrow::ListArray>(values)};
    case arrow::Type::FIXED_SIZE_LIST: return {items_of<arrow::FixedSizeListArray>(values)};
    case arrow::Type::STRUCT: return static_cast<const arrow::StructArray&>(values).fields();
    default:
      return values.data()->child_data | std::views::transform(arrow::MakeArray) | std::ranges::to<std::vector>();
  }
}

std::optional<std::string_view> misfit_in(const arrow::Array& values, Inspection inspect) {
  if (values.length() == 0) return std::nullopt;
  if (values.num_fields() == 0) return inspect(values);
  for (const auto& child : children_of(values)) {
    if (const auto misfit = misfit_in(*child, inspect)) return misfit;
  }
  return std::nullopt;
}

Result<void> check_columns(const arrow::RecordBatch& batch, Inspection inspect) {
  for (int column = 0; column < batch.num_columns(); ++column) {
    if (const auto misfit = misfit_in(*batch.column(column), inspect))
      return unprocessable("The column {} has {}", batch.column_name(column), *misfit);
  }
  return {};
}

template <class Array>
bool has_infinity(const arrow::Array& values) {
  const auto& numbers = static_cast<const Array&>(values);
  return std::any_of(numbers.begin(), numbers.end(), [](auto each) { return each && is_infinity(*each); });
}

/// Arrow's own validation lets the lowest 128-bit number pass.
bool has_too_many_digits(const arrow::Array& values) {
  const auto& numbers = static_cast<const arrow::Decimal128Array&>(values);
  const arrow::Decimal128 most =
      arrow::Decimal128::GetMaxValue(static_cast<const arrow::DecimalType&>(*values.type()).precision());
  const arrow::Decimal128 least = -most;
  for (std::int64_t row = 0; row < numbers.length(); ++row) {
    const arrow::Decimal128 number(numbers.GetValue(row));
    if (numbers.IsValid(row) && (number > most || number < least)) return true;
  }
  return false;
}

}  // namespace

Result<void> check_text(const arrow::RecordBatch& batch) {
  return check_columns(batch, [](const arrow::Array& values) -> std::optional<std::string_view> {
    if (values.type_id() != arrow::Type::STRING || static_cast<const arrow::StringArray&>(values).ValidateUTF8().ok())
      return std::nullopt;
    return "text that is not UTF-8; cast it to BINARY";
  });
}

Result<void> check_ranges(const arrow::RecordBatch& batch) {
  return check_columns(batch, [](const arrow::Array& values) -> std::optional<std::string_view> {
    const arrow::Type::type type = values.type_id();
    if ((type == arrow::Type::DATE32 && has_infinity<arrow::Date32Array>(values)) ||
        (type == arrow::Type::TIMESTAMP && has_infinity<arrow::TimestampArray>(values))) {
      return "a date or a timestamp that stands for infinity, which Arrow cannot hold; cast it to text";
    }
    if (type == arrow::Type::TIME64 && !values.ValidateFull().ok())
      return "the time 24:00:00, which Arrow cannot hold; cast it to text";
    if (type == arrow::Type::DECIMAL128 && has_too_many_digits(values))
      return "a number with more digits than its type in Arrow holds; cast it to text";
    return std::nullopt;
  });
}

}  // namespace carbon::engine
