#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api/s3/fault.h"

/// HTTP's ranges, entity tags and dates.
namespace carbon::api::s3 {

struct ByteRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  bool operator==(const ByteRange&) const = default;
};

/// What a Range header selects of `size` bytes. Nothing, which means the whole, unless it is one well-formed range.
/// Fails with InvalidRange if it selects no byte.
Outcome<std::optional<ByteRange>> select_range(std::string_view header, std::uint64_t size);

std::string quote_etag(std::string_view etag);
/// Clients send an ETag with or without its quotes.
std::string_view unquote_etag(std::string_view text);
/// Whether the value of If-Match or If-None-Match names `etag`.
bool names_etag(std::string_view header, std::string_view etag);

/// As in `Thu, 31 Jan 2030 23:59:59 GMT`.
std::string http_date(std::int64_t time_ms);

}  // namespace carbon::api::s3
