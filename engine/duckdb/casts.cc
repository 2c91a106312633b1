#include "engine/duckdb/casts.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/function/cast/cast_function_set.hpp>

#include "iceberg/scan/value.h"

namespace carbon::engine::duck {
namespace {

constexpr std::int64_t micros_in_day = 86'400'000'000;

bool is_infinite(std::int64_t nanos) { return nanos == INT64_MAX || nanos == -INT64_MAX; }

template <class Number, std::int64_t unit>
Number in_units(std::int64_t nanos) {
  constexpr Number infinity = std::numeric_limits<Number>::max();
  if (is_infinite(nanos)) return nanos > 0 ? infinity : -infinity;
  return static_cast<Number>(iceberg::floor_divide(nanos, unit));
}

std::int64_t time_of_day(std::int64_t nanos) {
  if (is_infinite(nanos)) throw duckdb::ConversionException("An infinite timestamp has no time of day");
  return ((in_units<std::int64_t, 1000>(nanos) % micros_in_day) + micros_in_day) % micros_in_day;
}

template <auto convert>
bool cast_by(duckdb::Vector& source, duckdb::Vector& result, duckdb::idx_t count, duckdb::CastParameters&) {
  duckdb::UnaryExecutor::Execute<std::int64_t, decltype(convert(0))>(source, result, count, convert);
  return true;
}

}  // namespace

void floor_nanoseconds(duckdb::DatabaseInstance& database) {
  using enum duckdb::LogicalTypeId;
  const auto floors = std::to_array<std::pair<duckdb::LogicalTypeId, duckdb::cast_function_t>>({
      {TIMESTAMP, cast_by<in_units<std::int64_t, 1000>>},
      {TIMESTAMP_TZ, cast_by<in_units<std::int64_t, 1000>>},
      {DATE, cast_by<in_units<std::int32_t, 1000 * micros_in_day>>},
      {TIME, cast_by<time_of_day>},
  });
  duckdb::CastFunctionSet& casts = duckdb::CastFunctionSet::Get(database);
  for (const duckdb::LogicalTypeId source : {TIMESTAMP_NS, TIMESTAMP_TZ_NS}) {
    for (const auto& [target, cast] : floors)
      casts.RegisterCastFunction(source, target, duckdb::BoundCastInfo(cast),
                                 casts.ImplicitCastCost(nullptr, source, target));
  }
}

}  // namespace carbon::engine::duck
