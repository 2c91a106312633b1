#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace carbon {

std::string zstd_compress(std::string_view data);
/// Only for what zstd_compress wrote: the size in the frame is trusted.
Result<std::string> zstd_decompress(std::string_view packed);

/// A whole deflate stream, with no header or checksum.
std::string deflate(std::string_view data);
/// gzip's checksum; `running` is that of the bytes before.
std::uint32_t crc32(std::uint32_t running, std::string_view data);

bool is_gzip(std::string_view data);
std::string gzip_compress(std::string_view data);
/// Fails with too_large beyond `max_bytes`, and with bad_request if the data is damaged.
Result<std::string> gzip_decompress(std::string_view packed, std::size_t max_bytes);

}  // namespace carbon
