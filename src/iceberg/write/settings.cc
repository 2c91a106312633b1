#include "iceberg/write/settings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "iceberg/syntax.h"

namespace carbon::iceberg {
namespace {

std::string text_property(const Properties& properties, std::string_view key, std::string_view fallback) {
  const auto found = properties.find(key);
  return found != properties.end() ? found->second : std::string(fallback);
}

/// The first is the default.
Result<std::string> choice_property(const Properties& properties, std::string_view key,
                                    std::initializer_list<std::string_view> choices) {
  std::string chosen = to_lower(trim(text_property(properties, key, *choices.begin())));
  if (std::ranges::contains(choices, chosen)) return chosen;
  return bad_request("The table's property {} is \"{}\", and must be one of {}", key, chosen, fmt::join(choices, ", "));
}

Result<MetricsMode> metrics_property(const Properties& properties, const std::string& key, MetricsMode fallback) {
  if (!properties.contains(key)) return fallback;
  const std::string text = to_lower(trim(properties.at(key)));
  if (text == "none") return MetricsMode{.level = MetricsMode::Level::none};
  if (text == "counts") return MetricsMode{.level = MetricsMode::Level::counts};
  if (text == "full") return MetricsMode{};
  const std::optional<std::int32_t> length = arguments_of(text, "truncate", "()").and_then(parse_count);
  if (length > 0) return MetricsMode{.length = *length};
  return bad_request("The table's property {} is \"{}\", and must be none, counts, truncate(N) or full", key, text);
}

Result<MetricsModes> metrics_modes(const TableMetadata& table) {
  const std::string prefix = "write.metadata.metrics.";
  const Properties& properties = table.properties;
  const MetricsMode usual{.length = 16};
  CARBON_ASSIGN(const MetricsMode fallback, metrics_property(properties, prefix + "default", usual));
  CARBON_ASSIGN(std::int32_t left, integer_property(properties, prefix + "max-inferred-column-defaults", 100, 0));
  if (properties.contains(prefix + "default")) left = INT32_MAX;
  CARBON_ASSIGN(const SchemaIndex schema, SchemaIndex::of(table.current_schema()));
  MetricsModes modes;
  for (const SchemaIndex::Column& column : schema.columns()) {
    const Field& field = *column.field;
    if (column.in_collection || field.type.is_nested()) continue;
    MetricsMode mode = left-- > 0 ? fallback : MetricsMode{.level = MetricsMode::Level::none};
    const bool is_sorted = std::ranges::contains(table.default_sort_order().fields, field.id, &SortField::source_id);
    if (is_sorted && mode.level != MetricsMode::Level::bounds) mode = usual;
    CARBON_ASSIGN(modes[field.id], metrics_property(properties, concat(prefix, "column.", column.full_name()), mode));
    modes[field.id].type = field.type;
  }
  for (const std::int32_t id : {row_id_id, last_updated_id}) modes[id] = {.type = {TypeKind::int64}};
  return modes;
}

}  // namespace

Result<WriteSettings> WriteSettings::of(const TableMetadata& table) {
  const Properties& all = table.properties;
  WriteSettings settings{
      .data_folder = normal_location(text_property(all, "write.data.path", table.location + "/data")),
      .metadata_folder = normal_location(text_property(all, "write.metadata.path", table.location + "/metadata"))};
  CARBON_ASSIGN(settings.target_file_bytes, long_property(all, "write.target-file-size-bytes", 512 * mib, 1));
  CARBON_ASSIGN(settings.row_group_bytes, long_property(all, "write.parquet.row-group-size-bytes", 128 * mib, 1));
  CARBON_ASSIGN(settings.codec,
                choice_property(all, "write.parquet.compression-codec",
                                {"zstd", "snappy", "gzip", "brotli", "lz4", "lz4_raw", "uncompressed"}));
  if (constexpr std::string_view key = "write.parquet.compression-level";
      settings.codec == "zstd" && all.contains(key)) {
    CARBON_ASSIGN(settings.zstd_level, integer_property(all, key, 0, INT32_MIN));
  }
  CARBON_ASSIGN(settings.metrics, metrics_modes(table));
  CARBON_ASSIGN(settings.target_manifest_bytes, long_property(all, "commit.manifest.target-size-bytes", 8 * mib, 1));
  CARBON_ASSIGN(const std::int32_t to_merge, integer_property(all, "commit.manifest.min-count-to-merge", 8, 0));
  CARBON_ASSIGN(const std::string merges, choice_property(all, "commit.manifest-merge.enabled", {"true", "false"}));
  if (merges == "true") settings.manifests_to_merge = std::max(to_merge, 2);
  return settings;
}

Result<RemovalSettings> RemovalSettings::of(const TableMetadata& table, std::string_view command) {
  const std::string prefix = concat("write.", command, ".");
  CARBON_ASSIGN(const std::string mode,
                choice_property(table.properties, prefix + "mode", {"merge-on-read", "copy-on-write"}));
  CARBON_ASSIGN(const std::string isolation,
                choice_property(table.properties, prefix + "isolation-level", {"serializable", "snapshot"}));
  return RemovalSettings{mode == "copy-on-write" || table.format_version == 1, isolation == "serializable"};
}

}  // namespace carbon::iceberg
