#include "quality/statistics.h"

#include <algorithm>

#include "iceberg/scan/pruning.h"
#include "iceberg/scan/scan_files.h"
#include "planning/manifests.h"

namespace carbon::quality {
namespace {

using iceberg::ContentFile;
using iceberg::Value;
using Count = std::optional<std::int64_t>;
using Part = ContentFile::Part;

/// Counts by a rule in one file, as if none of its rows were deleted.
class Counter {
 public:
  static Result<Counter> of(const Rule& rule, const Subject& subject) {
    Counter counter(rule.kind);
    if (rule.fields.empty()) return counter;
    CARBON_ASSIGN(counter.columns_, subject.columns(rule.fields));
    const iceberg::Type& type = counter.columns_.front()->field->type;
    for (const auto& [text, bound] : {std::pair{&rule.min, &counter.min_}, {&rule.max, &counter.max_}}) {
      if (!*text) continue;
      CARBON_ASSIGN(*bound, value_for(type, **text));
    }
    for (const std::string& text : rule.values) {
      CARBON_ASSIGN(counter.values_.emplace_back(), value_for(type, text));
    }
    return counter;
  }

  Count count_in(const ContentFile& file) const {
    switch (kind_) {
      case CheckKind::row_count: return file.record_count;
      case CheckKind::not_null: return nulls_in(file);
      case CheckKind::range:
      case CheckKind::accepted_values: return fits(file) ? Count(0) : std::nullopt;
      default: return std::nullopt;
    }
  }

 private:
  explicit Counter(CheckKind kind) : kind_(kind) {}

  /// Writers do not agree on what to count below a struct that is null. That a column is required proves nothing, since
  /// it may have been made so later.
  static Count nulls_of(const ContentFile& file, const Subject::Column& column) {
    return column.parent == nullptr || column.parent->always_present ? file.count(Part::null_counts, column.field->id)
                                                                     : std::nullopt;
  }

  /// Nulls in two columns may be in the same rows.
  Count nulls_in(const ContentFile& file) const {
    Count found = 0;
    for (const Subject::Column* column : columns_) {
      const Count nulls = nulls_of(file, *column);
      if (nulls == 0) continue;
      if (found != 0) return std::nullopt;
      found = nulls;
    }
    return found;
  }

  bool fits(const ContentFile& file) const {
    const iceberg::Field& field = *columns_.front()->field;
    if (nulls_of(file, *columns_.front()) == file.record_count) return true;
    if (is_floating(field.type.kind) && file.count(Part::nan_counts, field.id) != 0) return false;
    const std::optional<Value> lower = bound_of(file, Part::lower_bounds, field.id, field.type);
    const std::optional<Value> upper = bound_of(file, Part::upper_bounds, field.id, field.type);
    if (!lower || !upper || lower->is_nan() || upper->is_nan()) return false;
    if (kind_ == CheckKind::accepted_values) return lower == upper && std::ranges::contains(values_, *lower);
    return (!min_ || *min_ <= *lower) && (!max_ || *upper <= *max_);
  }

  CheckKind kind_;
  std::vector<const Subject::Column*> columns_;
  std::optional<Value> min_;
  std::optional<Value> max_;
  std::vector<Value> values_;
};

}  // namespace

Result<Count> count_by_statistics(const Rule& rule, const Subject& subject, iceberg::Manifests& manifests) {
  // Even with no rows, only the engine can tell whether a predicate makes sense.
  if (rule.kind == CheckKind::sql) return std::nullopt;
  CARBON_ASSIGN(const Counter counter, Counter::of(rule, subject));
  CARBON_ASSIGN(const iceberg::Scan scan, iceberg::parse_scan(*subject.metadata, json::Object()));
  Count total = 0;
  const Result<void> scanned =
      scan_files(scan, manifests, [&](const iceberg::PlannedFile& data, auto deletes) -> Result<void> {
        const Count count = counter.count_in(*data.file);
        if (count == 0) return {};
        if (count > 0 && deletes.empty() && *count <= INT64_MAX - *total) {
          *total += *count;
          return {};
        }
        total.reset();
        return gone("The manifests do not settle it");
      });
  if (total) CARBON_TRY(scanned);
  return total;
}

}  // namespace carbon::quality
