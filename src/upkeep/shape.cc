#include "upkeep/shape.h"

#include <ranges>

#include "base/text.h"
#include "iceberg/scan/scan.h"
#include "iceberg/syntax.h"
#include "iceberg/write/compaction.h"
#include "tenancy/locations.h"

namespace carbon::upkeep {
namespace {

using iceberg::Content;
using iceberg::ListedManifest;

struct Partition {
  std::vector<std::int64_t> small;  ///< their sizes
  Amount deletes;
  Amount vectors;
  double rows = 0;
  double rows_in_vectors = 0;

  void add(const iceberg::ContentFile& file, std::int64_t bytes, bool is_small) {
    if (is_small) small.push_back(bytes);
    if (file.content == Content::data) {
      rows += static_cast<double>(file.record_count);
    } else if (file.is_deletion_vector()) {
      vectors.add(bytes);
      rows_in_vectors += static_cast<double>(file.record_count);
    } else {
      deletes.add(bytes);
    }
  }

  /// A data file has one vector at most, and Spark rewrites it once that has this share of its rows.
  bool is_worth_compacting(std::int64_t least) const {
    return std::ssize(small) >= least || deletes.files >= least || (vectors.files > 0 && rows_in_vectors >= 0.3 * rows);
  }
};

Amount& kind_of(Shape& shape, const iceberg::ContentFile& file) {
  if (file.content == Content::data) return shape.data;
  if (file.content == Content::equality_deletes) return shape.equality_deletes;
  return file.is_deletion_vector() ? shape.deletion_vectors : shape.position_deletes;
}

}  // namespace

Result<Shape> shape_of(const OpenTable& opened) {
  const iceberg::TableMetadata& table = *opened.metadata;
  CARBON_ASSIGN(const std::int64_t file_target,
                iceberg::long_property(table.properties, "write.target-file-size-bytes", 512 * mib, 1));
  CARBON_ASSIGN(const std::int64_t manifest_target,
                iceberg::long_property(table.properties, "commit.manifest.target-size-bytes", 8 * mib, 1));
  CARBON_ASSIGN(const iceberg::Scan scan, iceberg::parse_scan(table, json::Object()));
  CARBON_ASSIGN(iceberg::Manifests manifests, opened.manifests());

  // Two larger ones do not fit in one file, and would be rewritten as they are in every run.
  Shape shape{.small_below_bytes = file_target / 2};
  std::map<std::pair<std::int32_t, std::vector<iceberg::Value>>, Partition> partitions;
  Amount current_manifests;  // of data files, in the default spec
  const auto count = [&](const ListedManifest& listed, const iceberg::Manifest& manifest) -> Result<void> {
    const std::int32_t spec_id = listed.spec_id.value_or(manifest.spec_id);
    CARBON_ASSIGN(const iceberg::Layout* layout, scan.layout(spec_id));
    shape.manifests.add(manifest.size_bytes);
    if (!listed.holds_deletes && spec_id == table.default_spec_id) current_manifests.add(manifest.size_bytes);
    for (const iceberg::ContentFile& file : manifest.files) {
      const std::int64_t bytes = file.content_size.value_or(file.size_bytes);
      kind_of(shape, file).add(bytes);
      if (!tenancy::holds_file(opened.table->locations, file.path())) shape.foreign_file = printable(file.path());
      const bool is_small = file.content == Content::data && bytes < shape.small_below_bytes;
      if (is_small) shape.small.add(bytes);
      CARBON_ASSIGN(std::vector<iceberg::Value> values, layout->partition_of(file));
      partitions[{spec_id, std::move(values)}].add(file, bytes, is_small);
    }
    return {};
  };
  CARBON_TRY(manifests.each_list(scan.snapshots, [&](const iceberg::Snapshot&, const iceberg::ListPtr& list) {
    const auto pointers = list->manifests | std::views::transform([](const ListedManifest& each) { return &each; });
    return manifests.each(std::ranges::to<std::vector>(pointers), count);
  }));

  const std::int64_t least = opened.policy.min_input_files;
  for (Partition& partition : std::views::values(partitions)) {
    std::ranges::sort(partition.small);
    partition.small.resize(iceberg::like_sized(partition.small));
    if (!partition.is_worth_compacting(least)) continue;
    if (!partition.small.empty())
      shape.merge_below_bytes = std::max(shape.merge_below_bytes, partition.small.back() + 1);
    Amount small;
    for (const std::int64_t bytes : partition.small) small.add(bytes);
    for (const Amount& part : {small, partition.deletes, partition.vectors}) {
      shape.to_compact.files += part.files;
      shape.to_compact.bytes = std::min(shape.to_compact.bytes + part.bytes, Amount::max_bytes);
    }
  }
  if (current_manifests.files >= least &&
      current_manifests.files > 2 * ((current_manifests.bytes / manifest_target) + 1)) {
    shape.manifests_to_rewrite = current_manifests;
  }
  return shape;
}

}  // namespace carbon::upkeep
