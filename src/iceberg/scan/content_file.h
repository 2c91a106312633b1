#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace carbon::iceberg {

/// The columns of a position delete file.
inline constexpr std::int32_t deleted_path_id = 2'147'483'546;
inline constexpr std::int32_t deleted_position_id = 2'147'483'545;
/// Those of row lineage.
inline constexpr std::int32_t row_id_id = 2'147'483'540;
inline constexpr std::int32_t last_updated_id = 2'147'483'539;

enum class Content : std::uint8_t { data, position_deletes, equality_deletes };

/// A live entry of a manifest: a data file or a delete file. There are millions, so all that varies in size is packed
/// into one string, in Avro's encoding: a list as its numbers, and a map as each field id and then its value.
class ContentFile {
 public:
  enum class Part : std::uint8_t {
    path,
    format,
    partition,  ///< bytes by partition field id, as bounds have them, without the nulls
    value_counts,
    null_counts,
    nan_counts,
    lower_bounds,
    upper_bounds,
    column_sizes,
    key_metadata,
    split_offsets,
    equality_ids,
    referenced_file,
  };
  static constexpr std::size_t part_count = 13;
  using Parts = std::array<std::string, part_count>;

  void pack(const Parts& parts);
  Parts unpack() const;
  std::size_t memory_bytes() const { return sizeof(*this) + packed_.capacity(); }

  std::string_view part(Part which) const;
  std::string_view path() const { return part(Part::path); }
  std::optional<std::int64_t> count(Part map, std::int32_t field_id) const;
  std::optional<std::string_view> bytes(Part map, std::int32_t field_id) const;
  std::vector<std::int64_t> numbers(Part list) const;

  /// Tells it from the table's other files. Deletion vectors can share a path.
  std::string identity() const;
  /// What it counts for in a summary: of a deletion vector, only its own part of the file.
  std::int64_t counted_bytes() const { return is_deletion_vector() ? content_size.value_or(0) : size_bytes; }

  bool is_deletion_vector() const;
  /// The one data file whose positions it deletes; empty if that is not known.
  std::string_view only_target() const;

  Content content = Content::data;
  bool is_added = false;  ///< rather than carried over from an earlier manifest
  std::int64_t record_count = 0;
  std::int64_t size_bytes = 0;
  /// Where these four are absent, they follow from the manifest's entry in its list.
  std::optional<std::int64_t> snapshot_id;
  std::optional<std::int64_t> sequence_number;
  std::optional<std::int64_t> file_sequence_number;
  std::optional<std::int64_t> first_row_id;
  std::optional<std::int64_t> sort_order_id;
  std::optional<std::int64_t> content_offset;
  std::optional<std::int64_t> content_size;

 private:
  std::string packed_;
  std::array<std::uint32_t, part_count + 1> starts_{};
};

}  // namespace carbon::iceberg
