#include "engine/duckdb/scan/statistics.h"

#include "engine/duckdb/types.h"
#include "iceberg/scan/pruning.h"
#include "iceberg/write/metrics.h"

namespace carbon::engine::duck {

duckdb::unique_ptr<duckdb::BaseStatistics> statistics_of(const iceberg::Field& field,
                                                         std::span<const iceberg::TaskPtr> tasks) {
  using enum iceberg::TypeKind;
  using enum iceberg::ContentFile::Part;
  if (tasks.empty() || !std::ranges::contains(std::array{int32, int64, decimal, date}, field.type.kind)) return nullptr;
  iceberg::ColumnMetrics range;
  bool may_have_null = false;
  for (const iceberg::TaskPtr& task : tasks) {
    const iceberg::ContentFile& file = task->data.file;
    for (const auto side : {lower_bounds, upper_bounds}) {
      const std::optional<iceberg::Value> bound = bound_of(file, side, field.id, field.type);
      if (!bound) return nullptr;
      range.include(*bound);
    }
    may_have_null = may_have_null || file.count(null_counts, field.id) != 0;
  }
  duckdb::BaseStatistics statistics = duckdb::BaseStatistics::CreateUnknown(duckdb_type(field.type));
  duckdb::NumericStats::SetMin(statistics, duckdb_value(field.type, range.lower));
  duckdb::NumericStats::SetMax(statistics, duckdb_value(field.type, range.upper));
  if (!may_have_null) statistics.Set(duckdb::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  return statistics.ToUnique();
}

}  // namespace carbon::engine::duck
