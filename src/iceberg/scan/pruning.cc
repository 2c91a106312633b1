#include "iceberg/scan/pruning.h"

#include <algorithm>

#include "iceberg/scan/duckdb_quirks.h"
#include "iceberg/scan/transform_value.h"

namespace carbon::iceberg {
namespace {

using Part = ContentFile::Part;
using enum Operation;

/// Java holds no longer list against bounds.
constexpr std::size_t max_values_for_bounds = 200;

/// What a file's statistics say of one column. Each is looked up only when it is asked for.
struct ColumnRange {
  const ContentFile& file;
  const Term& term;

  std::optional<std::int64_t> count(Part map) const { return file.count(map, term.field_id); }
  bool counts_all(Part map) const {
    const std::optional<std::int64_t> some = count(map);
    return some && some == count(Part::value_counts);
  }

  /// Some writers count a field of a struct only in the rows that have the struct.
  bool may_have_null() const {
    return count(Part::null_counts) != 0 || count(Part::value_counts).value_or(INT64_MAX) < file.record_count;
  }
  bool may_have_nan() const { return count(Part::nan_counts) != 0; }
  bool is_all_null() const { return counts_all(Part::null_counts); }
  bool is_all_nan() const { return is_floating(term.type.kind) && counts_all(Part::nan_counts); }
  bool has_nothing_to_compare() const { return is_all_null() || is_all_nan(); }
  std::optional<Value> lower() const { return bound_of(file, Part::lower_bounds, term.field_id, term.type); }
  std::optional<Value> upper() const { return bound_of(file, Part::upper_bounds, term.field_id, term.type); }
};

/// The same from a manifest's summary of one partition field, which has bounds.
struct SummaryRange {
  const FieldSummary& summary;
  const Term& term;

  bool may_have_null() const { return summary.contains_null; }
  bool may_have_nan() const { return is_floating(term.type.kind) && summary.contains_nan != false; }
  static bool is_all_null() { return false; }
  static bool is_all_nan() { return false; }
  static bool has_nothing_to_compare() { return false; }
  std::optional<Value> lower() const { return summary.lower ? decode_value(term.type, *summary.lower) : std::nullopt; }
  std::optional<Value> upper() const { return summary.upper ? decode_value(term.type, *summary.upper) : std::nullopt; }
};

/// Of the term's results; nothing where it is not known.
struct Bounds {
  Bounds(const Term& term, const auto& range) {
    if (!keeps_order(term.transform)) return;
    lower = range.lower();
    upper = range.upper();
    if (term.transform.kind == TransformKind::identity) return;
    for (std::optional<Value>* bound : {&lower, &upper}) {
      if (*bound) *bound = apply(term.transform, term.type, **bound);
    }
  }

  /// A lower bound of NaN is from a writer whose order had no place for it.
  bool has_lower() const { return lower && !lower->is_nan(); }
  bool may_hold(const Value& value) const { return (!has_lower() || *lower <= value) && (!upper || *upper >= value); }

  std::optional<Value> lower;
  std::optional<Value> upper;
};

/// Java orders UUIDs as two signed numbers and Parquet as bytes, and a bound does not say whose it is.
bool may_hold_uuid(const Bounds& bounds, const Value& value) {
  const auto as_signed = [](const Value& uuid) {
    std::string bytes = uuid.bytes();
    for (const std::size_t at : {0U, 8U}) bytes[at] = static_cast<char>(static_cast<std::uint8_t>(bytes[at]) ^ 0x80U);
    return bytes;
  };
  if (!bounds.lower || !bounds.upper || bounds.may_hold(value)) return true;
  return as_signed(*bounds.lower) <= as_signed(value) && as_signed(value) <= as_signed(*bounds.upper);
}

bool bounds_allow(const Expression& predicate, const Bounds& bounds) {
  const std::vector<Value>& values = predicate.values;
  const Value& value = values.front();
  const bool is_uuid = predicate.term.type.kind == TypeKind::uuid;
  if (predicate.operation == in) {
    if (values.size() > max_values_for_bounds || (values.size() > 1 && !bounds.has_lower())) return true;
    return std::ranges::any_of(values,
                               [&](const Value& v) { return is_uuid ? may_hold_uuid(bounds, v) : bounds.may_hold(v); });
  }
  if (is_uuid && bounds.lower != bounds.upper) return true;
  switch (predicate.operation) {
    case lt: return !bounds.has_lower() || *bounds.lower < value;
    case lt_eq: return !bounds.has_lower() || *bounds.lower <= value;
    case gt: return !bounds.upper || *bounds.upper > value;
    case gt_eq: return !bounds.upper || *bounds.upper >= value;
    default: {  // starts_with
      const std::string& prefix = value.bytes();
      const auto order = [&](const Value& bound) { return bound.bytes().compare(0, prefix.size(), prefix); };
      return !bounds.lower || (order(*bounds.lower) <= 0 && (!bounds.upper || order(*bounds.upper) >= 0));
    }
  }
}

/// For the negations, which fail only if every value is one that they exclude.
bool excludes_all(const Expression& predicate, const auto& range) {
  if (range.may_have_null()) return false;
  const Bounds bounds(predicate.term, range);
  if (!bounds.has_lower() || !bounds.upper) return false;
  if (predicate.operation == not_starts_with) {
    const std::string& prefix = predicate.values.front().bytes();
    return bounds.lower->bytes().starts_with(prefix) && bounds.upper->bytes().starts_with(prefix);
  }
  return bounds.lower == bounds.upper && !(is_floating(predicate.term.type.kind) && range.may_have_nan()) &&
         std::ranges::binary_search(predicate.values, *bounds.lower);
}

bool may_match(const Expression& predicate, const auto& range) {
  const Transform& transform = predicate.term.transform;
  switch (predicate.operation) {
    case is_null: return !keeps_order(transform) || range.may_have_null();
    case not_null: return !range.is_all_null();
    case is_nan: return !range.is_all_null() && range.may_have_nan();
    case not_nan: return transform.kind != TransformKind::identity || !range.is_all_nan();
    case not_in:
    case not_starts_with: return !excludes_all(predicate, range);
    case starts_with:
      if (transform.kind != TransformKind::identity) return true;
      [[fallthrough]];
    default: return bounds_allow(predicate, Bounds(predicate.term, range)) && !range.has_nothing_to_compare();
  }
}

}  // namespace

std::optional<Value> bound_of(const ContentFile& file, Part bounds, std::int32_t id, const Type& type) {
  if (has_nanoseconds(type) && may_be_from_duckdb(file)) return std::nullopt;
  const std::optional<std::string_view> bytes = file.bytes(bounds, id);
  return bytes ? decode_value(type, *bytes) : std::nullopt;
}

bool summaries_may_match(const Expression& projected, const PartitionSpec& spec, const ListedManifest& manifest) {
  return projected.evaluate([&](const Expression& predicate) {
    if (manifest.partitions.size() != spec.fields.size()) return true;
    const auto field = std::ranges::find(spec.fields, predicate.term.field_id, &PartitionField::id);
    const auto position = static_cast<std::size_t>(field - spec.fields.begin());
    const SummaryRange range{manifest.partitions[position], predicate.term};
    // DuckDB leaves out the bounds of some types, and has NaN as one.
    return !range.lower() || !range.upper() || range.upper()->is_nan() || may_match(predicate, range);
  });
}

bool partition_may_match(const Expression& projected, const ContentFile& file) {
  return projected.evaluate([&](const Expression& predicate) {
    const std::optional<std::string_view> bytes = file.bytes(Part::partition, predicate.term.field_id);
    const std::optional<Value> value = bytes ? decode_value(predicate.term.type, *bytes) : Value();
    return !value || holds(predicate, *value);
  });
}

bool columns_may_match(const Expression& filter, const ContentFile& file) {
  // Early writers gave -1 for a count that they did not know.
  if (file.record_count <= 0) return file.record_count < 0 || filter.operation == always;
  return filter.evaluate(
      [&](const Expression& predicate) { return may_match(predicate, ColumnRange{file, predicate.term}); });
}

}  // namespace carbon::iceberg
