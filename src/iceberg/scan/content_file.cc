#include "iceberg/scan/content_file.h"

#include <utility>

#include "base/text.h"
#include "iceberg/avro/decoder.h"
#include "iceberg/scan/duckdb_quirks.h"

namespace carbon::iceberg {
namespace {

template <class T>
std::optional<T> find_in(std::string_view map, std::int32_t field_id, T (avro::Decoder::*read)()) {
  for (avro::Decoder in(map); !in.at_end();) {
    const std::int64_t id = in.read_long();
    if (const T value = (in.*read)(); id == field_id) return value;
  }
  return std::nullopt;
}

}  // namespace

void ContentFile::pack(const Parts& parts) {
  for (std::size_t at = 0; at < part_count; ++at) {
    starts_[at + 1] = starts_[at] + static_cast<std::uint32_t>(parts[at].size());
  }
  packed_.clear();
  packed_.reserve(starts_.back());
  for (const std::string& each : parts) packed_ += each;
}

ContentFile::Parts ContentFile::unpack() const {
  Parts parts;
  for (std::size_t at = 0; at < part_count; ++at) parts[at] = part(static_cast<Part>(at));
  return parts;
}

std::string ContentFile::identity() const {
  return is_deletion_vector() ? fmt::format("{}#{}", path(), content_offset.value_or(0)) : std::string(path());
}

std::string_view ContentFile::part(Part which) const {
  const std::size_t at = std::to_underlying(which);
  return std::string_view(packed_).substr(starts_[at], starts_[at + 1] - starts_[at]);
}

std::optional<std::int64_t> ContentFile::count(Part map, std::int32_t field_id) const {
  return find_in(part(map), field_id, &avro::Decoder::read_long);
}

std::optional<std::string_view> ContentFile::bytes(Part map, std::int32_t field_id) const {
  return find_in(part(map), field_id, &avro::Decoder::read_bytes);
}

std::vector<std::int64_t> ContentFile::numbers(Part list) const {
  std::vector<std::int64_t> all;
  for (avro::Decoder in(part(list)); !in.at_end();) all.push_back(in.read_long());
  return all;
}

bool ContentFile::is_deletion_vector() const {
  return content == Content::position_deletes && equal_ignoring_case(part(Part::format), "puffin");
}

std::string_view ContentFile::only_target() const {
  if (content != Content::position_deletes) return {};
  if (const std::string_view named = part(Part::referenced_file); !named.empty()) return named;
  const std::int32_t id = may_be_from_duckdb(*this) ? duckdb_deleted_path_id : deleted_path_id;
  const auto lower = bytes(Part::lower_bounds, id);
  return lower && lower == bytes(Part::upper_bounds, id) ? *lower : "";
}

}  // namespace carbon::iceberg
