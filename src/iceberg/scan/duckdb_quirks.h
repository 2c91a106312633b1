#pragma once

#include <algorithm>
#include <span>

#include "iceberg/scan/content_file.h"
#include "iceberg/transform.h"

/// What DuckDB's Iceberg extension, as of 1.5, gets wrong in manifests. A scan does not prune by such entries, and
/// write/faults.h finds them so that they can be repaired for other readers.
namespace carbon::iceberg {

/// The id under which it keeps the bounds of a position delete file's paths, in place of deleted_path_id.
inline constexpr std::int32_t duckdb_deleted_path_id = 2'147'483'646;

/// A manifest does not name its writer. DuckDB's data files are known by lacking both value counts and split offsets.
inline bool may_be_from_duckdb(const ContentFile& file) {
  using Part = ContentFile::Part;
  if (file.content != Content::data) return file.bytes(Part::lower_bounds, duckdb_deleted_path_id).has_value();
  return file.part(Part::value_counts).empty() && file.part(Part::split_offsets).empty();
}

/// It writes bounds of these in the wrong unit.
inline bool has_nanoseconds(const Type& type) {
  return type.kind == TypeKind::timestamp_ns || type.kind == TypeKind::timestamptz_ns;
}

/// DuckDB's Parquet writer stores a `fixed` as a binary.
inline bool has_fixed(std::span<const Field> fields) {
  return std::ranges::any_of(
      fields, [](const Field& field) { return field.type.kind == TypeKind::fixed || has_fixed(field.type.fields); });
}

/// Whether any partition value that it gives for the transform may be wrong. Its days and hours before 1970 can also
/// be one too high, which every scan allows for.
inline bool duckdb_miscomputes(const Transform& transform, const Type& source) {
  if (transform.kind == TransformKind::bucket) return source.kind == TypeKind::uuid || has_nanoseconds(source);
  return transform.kind == TransformKind::identity && (source.kind == TypeKind::float64 || has_nanoseconds(source));
}

}  // namespace carbon::iceberg
