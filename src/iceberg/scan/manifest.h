#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "iceberg/scan/content_file.h"
#include "iceberg/scan/manifest_list.h"

namespace carbon::iceberg {

struct Manifest {
  std::vector<ContentFile> files;    ///< without those that it marks as deleted
  std::int32_t spec_id = 0;          ///< from its header; the manifest list's counts, if there is one
  std::size_t partition_fields = 0;  ///< how many each entry has
  std::int64_t size_bytes = 0;       ///< of its file
  std::size_t memory_bytes = 0;
};

/// `max_bytes` bounds both what it unpacks to and the result. It fails as avro::File does.
Result<Manifest> parse_manifest(std::string_view bytes, std::size_t max_bytes);

/// Its files, with what they inherit from the list filled in.
std::vector<ContentFile> entries_of(const ListedManifest& listed, const Manifest& manifest);

}  // namespace carbon::iceberg
