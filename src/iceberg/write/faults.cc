#include "iceberg/write/faults.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "iceberg/avro/decoder.h"
#include "iceberg/scan/duckdb_quirks.h"
#include "iceberg/scan/projection.h"
#include "iceberg/scan/pruning.h"
#include "iceberg/scan/transform_value.h"
#include "iceberg/write/totals.h"

namespace carbon::iceberg {
namespace {

using Part = ContentFile::Part;

std::string& part_of(ContentFile::Parts& parts, Part which) { return parts[std::to_underlying(which)]; }

bool covers(const FieldSummary& summary, const Type& type, const Value& value) {
  if (value.is_null()) return summary.contains_null;
  if (value.is_nan()) return summary.contains_nan != false;
  if (!summary.lower || !summary.upper) return false;
  const std::optional<Value> lower = decode_value(type, *summary.lower);
  const std::optional<Value> upper = decode_value(type, *summary.upper);
  // Writers do not agree on the order of UUIDs.
  return lower && upper && (type.kind == TypeKind::uuid || (*lower <= value && value <= *upper));
}

bool is_covered(const ListedManifest& listed, const Layout& layout, std::span<const Value> partition) {
  if (listed.partitions.size() != layout.slots.size()) return true;
  return std::ranges::all_of(std::views::zip(listed.partitions, layout.slots, partition), [](const auto& field) {
    const auto& [summary, slot, value] = field;
    return !slot.is_shown || covers(summary, slot.type, value);
  });
}

/// Whether the file's metrics show that all its rows have this value of the partition field.
bool metrics_prove(const ContentFile& file, const PartitionField& field, const Type& source, const Value& value) {
  if (value.is_null()) return file.count(Part::null_counts, field.source_id) == file.record_count;
  const std::optional<Value> lower = bound_of(file, Part::lower_bounds, field.source_id, source);
  const std::optional<Value> upper = bound_of(file, Part::upper_bounds, field.source_id, source);
  return lower && upper && (keeps_order(field.transform) || lower == upper) &&
         apply(field.transform, source, *lower) == value && apply(field.transform, source, *upper) == value;
}

class Inspection {
 public:
  Inspection(const TableMetadata& table, Manifests& manifests)
      : scan_(scan_of(table, table.current_snapshot())),
        has_fixed_(has_fixed(table.current_schema().fields)),
        manifests_(manifests) {}

  Result<Faults> run(const Snapshot& snapshot) && {
    CARBON_ASSIGN(const ListPtr list, manifests_.list_of(&snapshot));
    std::vector<const ListedManifest*> deletes_first;
    for (const ListedManifest& listed : list->manifests) deletes_first.push_back(&listed);
    std::ranges::stable_partition(deletes_first, &ListedManifest::holds_deletes);
    CARBON_TRY(manifests_.each(deletes_first, std::bind_front(&Inspection::inspect, this)));
    if (overcounts_vectors(snapshot, delete_files_)) ++faults_.counts.wrong_summaries;
    return std::move(faults_);
  }

 private:
  struct Placed {
    TableFile entry;
    std::vector<Value> partition;
    bool has_other_fields;
  };

  Result<void> inspect(const ListedManifest& listed, const Manifest& manifest) {
    const std::int32_t spec_id = listed.spec_id.value_or(manifest.spec_id);
    CARBON_ASSIGN(const Layout* layout, scan_.layout(spec_id));
    // DuckDB gives a delete file the fields of all the table's specs, and some readers take them by their places.
    const bool has_other_fields = manifest.partition_fields > layout->slots.size();
    bool is_summary_right = true;
    for (const ContentFile& file : manifest.files) {
      CARBON_ASSIGN(std::vector<Value> partition, layout->partition_of(file));
      if (is_summary_right && !is_covered(listed, *layout, partition)) {
        is_summary_right = false;
        ++faults_.counts.wrong_summaries;
        // As it is: that has its manifest written again.
        faults_.restated.try_emplace(file.identity(), file, spec_id);
      }
      if (file.content == Content::data) {
        check_deletes_of(file, spec_id, partition);
        check_partition(file, *layout, partition);
        check_bounds(file, spec_id);
        if (has_fixed_ && may_be_from_duckdb(file)) {
          faults_.to_rewrite.emplace(file.path());
          ++faults_.counts.wrong_types;
        }
        continue;
      }
      ++delete_files_;
      if (const std::string_view target = file.only_target(); !target.empty())
        deletes_.emplace(target, Placed{{file, spec_id}, std::move(partition), has_other_fields});
    }
    return {};
  }

  void check_deletes_of(const ContentFile& data, std::int32_t spec_id, const std::vector<Value>& partition) {
    const auto [first, last] = deletes_.equal_range(data.path());
    for (const Placed& deletes : std::views::values(std::ranges::subrange(first, last))) {
      if (deletes.entry.spec_id == spec_id && deletes.partition == partition && !deletes.has_other_fields) continue;
      ContentFile::Parts parts = deletes.entry.file.unpack();
      part_of(parts, Part::partition) = data.part(Part::partition);
      part_of(parts, Part::referenced_file) = data.path();
      TableFile& moved = faults_.restated[deletes.entry.file.identity()] = {deletes.entry.file, spec_id};
      moved.file.pack(parts);
      ++faults_.counts.misplaced_deletes;
    }
  }

  void check_partition(const ContentFile& data, const Layout& layout, std::span<const Value> partition) {
    if (!may_be_from_duckdb(data)) return;
    for (const auto& [field, slot, value] : std::views::zip(layout.spec->fields, layout.slots, partition)) {
      if (!slot.is_shown) continue;
      const Type& source = scan_.columns.at(field.source_id)->type;
      const bool may_be_rounded_up =
          may_be_one_too_high(field.transform, source) && !value.is_null() && value.integer() <= 0;
      if (!may_be_rounded_up && !duckdb_miscomputes(field.transform, source)) continue;
      if (metrics_prove(data, field, source, value)) continue;
      faults_.to_rewrite.emplace(data.path());
      ++faults_.counts.misplaced_rows;
      return;
    }
  }

  bool is_wrong_bound(const ContentFile& data, std::int64_t id, std::string_view bytes) const {
    const auto column = scan_.columns.find(static_cast<std::int32_t>(id));
    if (column == scan_.columns.end()) return false;
    const Type& type = column->second->type;
    return type.kind == TypeKind::string ? !is_utf8(bytes) : has_nanoseconds(type) && may_be_from_duckdb(data);
  }

  /// A wrong bound is left out, since only the file's rows could give the right one.
  void check_bounds(const ContentFile& data, std::int32_t spec_id) {
    std::optional<ContentFile::Parts> parts;
    for (const Part side : {Part::lower_bounds, Part::upper_bounds}) {
      std::string kept;
      for (avro::Decoder in(data.part(side)); !in.at_end();) {
        const std::int64_t id = in.read_long();
        const std::string_view bytes = in.read_bytes();
        if (is_wrong_bound(data, id, bytes)) continue;
        avro::append_long(kept, id);
        avro::append_bytes(kept, bytes);
      }
      if (kept == data.part(side)) continue;
      if (!parts) parts = data.unpack();
      part_of(*parts, side) = std::move(kept);
    }
    if (!parts) return;
    (faults_.restated[data.identity()] = {data, spec_id}).file.pack(*parts);
    ++faults_.counts.wrong_bounds;
  }

  const Scan scan_;
  const bool has_fixed_;
  Manifests& manifests_;
  std::multimap<std::string, Placed, std::less<>> deletes_;  ///< by the path of their data file
  std::int64_t delete_files_ = 0;
  Faults faults_;
};

}  // namespace

Result<Faults> find_faults(const TableMetadata& table, Manifests& manifests) {
  const Snapshot* current = table.current_snapshot();
  return current != nullptr ? Inspection(table, manifests).run(*current) : Faults();
}

}  // namespace carbon::iceberg
