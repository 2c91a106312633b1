#include "iceberg/write/puffin.h"

#include "iceberg/avro/decoder.h"

namespace carbon::iceberg {
namespace {

constexpr std::string_view puffin_magic = "PFA1";
constexpr std::int32_t row_position_id = 2'147'483'645;

}  // namespace

PuffinWriter::PuffinWriter(std::string path) : path_(std::move(path)), bytes_(puffin_magic) {}

void PuffinWriter::add(const TableFile& data, const Positions& deleted) {
  using enum ContentFile::Part;
  const std::string blob = deleted.to_vector();
  ContentFile::Parts parts;
  parts[std::to_underlying(path)] = path_;
  parts[std::to_underlying(format)] = "PUFFIN";
  parts[std::to_underlying(partition)] = data.file.part(partition);
  parts[std::to_underlying(referenced_file)] = data.file.path();
  // PyIceberg finds a vector's data file by these, or else by a partition, and a NaN there equals none.
  for (const ContentFile::Part bounds : {lower_bounds, upper_bounds}) {
    avro::append_long(parts[std::to_underlying(bounds)], deleted_path_id);
    avro::append_bytes(parts[std::to_underlying(bounds)], data.file.path());
  }
  ContentFile& vector = vectors_.emplace_back(ContentFile(), data.spec_id).file;
  vector.pack(parts);
  vector.content = Content::position_deletes;
  vector.record_count = static_cast<std::int64_t>(deleted.size());
  vector.content_offset = std::ssize(bytes_);
  vector.content_size = std::ssize(blob);
  const json::Object properties{{"referenced-data-file", data.file.path()},
                                {"cardinality", std::to_string(vector.record_count)}};
  blobs_.emplace_back(json::Object{{"type", "deletion-vector-v1"},
                                   {"fields", json::Array{row_position_id}},
                                   {"snapshot-id", -1},
                                   {"sequence-number", -1},
                                   {"offset", bytes_.size()},
                                   {"length", blob.size()},
                                   {"properties", properties}});
  bytes_ += blob;
}

std::pair<std::string, std::vector<TableFile>> PuffinWriter::finish() && {
  const std::string footer = json::serialize(json::Object{{"blobs", blobs_}});
  const std::string size = encode_value({TypeKind::int32}, Int128{std::ssize(footer)});
  bytes_.append(puffin_magic).append(footer).append(size).append(4, '\0').append(puffin_magic);
  for (TableFile& vector : vectors_) vector.file.size_bytes = std::ssize(bytes_);
  return {std::move(bytes_), std::move(vectors_)};
}

}  // namespace carbon::iceberg
