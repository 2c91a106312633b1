#include "engine/duckdb/write/measure.h"

#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/common/vector/list_vector.hpp>
#include <duckdb/common/vector/struct_vector.hpp>

#include <cmath>
#include <numeric>
#include <ranges>

#include "base/text.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::PhysicalType;
using duckdb::Vector;
using iceberg::Field;
using iceberg::TypeKind;
using RowList = std::span<const idx_t>;

template <class T>
void find_bounds(const Vector& vector, RowList rows, iceberg::ColumnMetrics& seen) {
  const T* values = FlatVector::GetData<T>(vector);
  const T* least = nullptr;
  const T* most = nullptr;
  for (const idx_t row : rows) {
    const T* value = &values[row];
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(*value)) {
        ++seen.nans;
        continue;
      }
    }
    if (least == nullptr) least = most = value;
    if (*value < *least) least = value;
    if (*most < *value) most = value;
  }
  if (least == nullptr) return;
  const IcebergValues all(vector);
  for (const T* bound : {least, most}) seen.include(all[static_cast<idx_t>(bound - values)]);
}

void find_bounds(const Vector& vector, RowList rows, iceberg::ColumnMetrics& seen) {
  switch (vector.GetType().InternalType()) {
    case PhysicalType::BOOL: return find_bounds<bool>(vector, rows, seen);
    case PhysicalType::INT16: return find_bounds<std::int16_t>(vector, rows, seen);
    case PhysicalType::INT32: return find_bounds<std::int32_t>(vector, rows, seen);
    case PhysicalType::INT64: return find_bounds<std::int64_t>(vector, rows, seen);
    case PhysicalType::INT128: return find_bounds<duckdb::hugeint_t>(vector, rows, seen);
    case PhysicalType::FLOAT: return find_bounds<float>(vector, rows, seen);
    case PhysicalType::DOUBLE: return find_bounds<double>(vector, rows, seen);
    default: return find_bounds<duckdb::string_t>(vector, rows, seen);
  }
}

void check_values(const Vector& vector, RowList rows, const iceberg::Type& type, const std::string& name) {
  if (type.kind == TypeKind::fixed) {
    for (const idx_t row : rows) {
      const idx_t size = FlatVector::GetData<duckdb::string_t>(vector)[row].GetSize();
      if (std::cmp_not_equal(size, type.length))
        raise(unprocessable("{} takes values of {} bytes, and one has {}", name, type.length, size));
    }
  } else if (type.kind == TypeKind::time) {
    const auto* micros = FlatVector::GetData<std::int64_t>(vector);
    if (std::ranges::any_of(rows, [&](idx_t row) { return micros[row] >= duckdb::Interval::MICROS_PER_DAY; }))
      raise(unprocessable("{} cannot hold 24:00:00, since Iceberg's time ends before it", name));
  } else if (type.kind == TypeKind::geography && !rows.empty()) {
    raise(bad_request("{} is a geography, which this engine can read but not write", name));
  }
}

std::vector<idx_t> items_of(const Vector& lists, RowList rows) {
  std::vector<idx_t> items;
  for (const idx_t row : rows) {
    const duckdb::list_entry_t list = FlatVector::GetData<duckdb::list_entry_t>(lists)[row];
    items.append_range(std::views::iota(list.offset, list.offset + list.length));
  }
  return items;
}

/// `rows` are those, of `count`, in which the field's parent is there. Inside a list or a map there are no `metrics`.
void visit(const Vector& vector, const Field& field, const std::string& name, RowList rows, idx_t count,
           iceberg::FileMetrics* metrics) {
  vector.Flatten();
  std::vector<idx_t> present;
  if (const duckdb::ValidityMask& validity = FlatVector::Validity(vector); validity.CanHaveNull()) {
    std::ranges::copy_if(rows, std::back_inserter(present), [&](idx_t row) { return validity.RowIsValid(row); });
    if (field.required && present.size() < rows.size()) raise(unprocessable("NOT NULL constraint failed: {}", name));
    rows = present;
  }
  const auto visit_all = [&](const auto& vectors, RowList inner_rows, iceberg::FileMetrics* inner_metrics) {
    for (const auto& [inner, child] : std::views::zip(vectors, field.type.fields))
      visit(inner, child, concat(name, ".", child.name), inner_rows, count, inner_metrics);
  };
  switch (field.type.kind) {
    case TypeKind::structure: return visit_all(duckdb::StructVector::GetEntries(vector), rows, metrics);
    case TypeKind::list:
      return visit_all(std::span(&duckdb::ListVector::GetChild(vector), 1), items_of(vector, rows), nullptr);
    case TypeKind::map:
      return visit_all(duckdb::StructVector::GetEntries(duckdb::ListVector::GetChild(vector)), items_of(vector, rows),
                       nullptr);
    default: check_values(vector, rows, field.type, name);
  }
  if (metrics == nullptr) return;
  iceberg::ColumnMetrics& seen = (*metrics)[field.id];
  seen.values += static_cast<std::int64_t>(count);
  seen.nulls += static_cast<std::int64_t>(count - rows.size());
  if (field.type.kind < TypeKind::unknown) find_bounds(vector, rows, seen);
}

}  // namespace

void measure(duckdb::DataChunk& rows, std::span<const Field> fields, iceberg::FileMetrics& metrics) {
  std::vector<idx_t> all(rows.size());
  std::ranges::iota(all, 0);
  for (const auto& [vector, field] : std::views::zip(rows.data, fields))
    visit(vector, field, field.name, all, all.size(), &metrics);
}

}  // namespace carbon::engine::duck
