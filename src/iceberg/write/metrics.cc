#include "iceberg/write/metrics.h"

#include <boost/locale/utf.hpp>

#include <iterator>

#include "iceberg/avro/decoder.h"
#include "iceberg/scan/transform_value.h"

namespace carbon::iceberg {
namespace {

/// The least text of no more characters that is above all which start with `prefix`; or null.
Value text_above(std::string_view prefix) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  while (!prefix.empty()) {
    std::size_t start = prefix.size() - 1;
    while (start > 0 && Utf8::is_trail(prefix[start])) --start;
    const auto* last = prefix.begin() + start;
    const auto character = Utf8::decode(last, prefix.end());
    prefix = prefix.substr(0, start);
    if (character >= 0x10FFFF) continue;
    std::string text(prefix);
    Utf8::encode(character == 0xD7FF ? 0xE000 : character + 1, std::back_inserter(text));
    return text;
  }
  return {};
}

Value bytes_above(std::string prefix) {
  prefix.erase(prefix.find_last_not_of('\xFF') + 1);
  if (prefix.empty()) return {};
  ++prefix.back();
  return prefix;
}

/// Either may be null.
std::pair<Value, Value> bounds_of(const ColumnMetrics& seen, const MetricsMode& mode) {
  // Readers do not agree on the order of UUIDs.
  if (seen.lower.is_null() || (mode.type.kind == TypeKind::uuid && seen.lower != seen.upper)) return {};
  // Nor on whether -0 is 0.
  if (is_floating(mode.type.kind))
    return {seen.lower.real() == 0 ? -0.0 : seen.lower.real(), seen.upper.real() == 0 ? 0.0 : seen.upper.real()};
  if (mode.type.kind != TypeKind::string && mode.type.kind != TypeKind::binary) return {seen.lower, seen.upper};
  const Transform cut{TransformKind::truncate, mode.length};
  Value upper = apply(cut, mode.type, seen.upper);
  if (upper != seen.upper)
    upper = mode.type.kind == TypeKind::string ? text_above(upper.bytes()) : bytes_above(upper.bytes());
  return {apply(cut, mode.type, seen.lower), upper};
}

}  // namespace

void ColumnMetrics::include(const Value& value) {
  if (value.is_null()) return;
  if (lower.is_null() || value < lower) lower = value;
  if (value > upper) upper = value;
}

void ColumnMetrics::add(const Value& value) {
  ++values;
  nulls += value.is_null() ? 1 : 0;
  value.is_nan() ? void(++nans) : include(value);
}

void ColumnMetrics::add(const ColumnMetrics& other) {
  values += other.values;
  nulls += other.nulls;
  nans += other.nans;
  size_bytes += other.size_bytes;
  include(other.lower);
  include(other.upper);
}

void set_metrics(ContentFile::Parts& parts, const FileMetrics& metrics, const MetricsModes& modes) {
  using enum ContentFile::Part;
  for (const auto map : {column_sizes, value_counts, null_counts, nan_counts, lower_bounds, upper_bounds})
    parts[std::to_underlying(map)].clear();
  for (const auto& [id, seen] : metrics) {
    const auto found = modes.find(id);
    if (found == modes.end() || found->second.level == MetricsMode::Level::none) continue;
    const MetricsMode& mode = found->second;
    const auto entry_in = [&](ContentFile::Part map) -> std::string& {
      avro::append_long(parts[std::to_underlying(map)], id);
      return parts[std::to_underlying(map)];
    };
    if (seen.size_bytes > 0) avro::append_long(entry_in(column_sizes), seen.size_bytes);
    avro::append_long(entry_in(value_counts), seen.values);
    avro::append_long(entry_in(null_counts), seen.nulls);
    if (is_floating(mode.type.kind)) avro::append_long(entry_in(nan_counts), seen.nans);
    if (mode.level != MetricsMode::Level::bounds) continue;
    const auto [lower, upper] = bounds_of(seen, mode);
    if (!lower.is_null()) avro::append_bytes(entry_in(lower_bounds), encode_value(mode.type, lower));
    if (!upper.is_null()) avro::append_bytes(entry_in(upper_bounds), encode_value(mode.type, upper));
  }
}

}  // namespace carbon::iceberg
