#include "api/s3/conditions.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <chrono>
#include <limits>

#include "base/text.h"

namespace carbon::api::s3 {
namespace {

/// A number too large to hold is past the end of any object.
std::optional<std::uint64_t> parse_position(std::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  return static_cast<std::uint64_t>(parse_integer(text).value_or(std::numeric_limits<std::int64_t>::max()));
}

}  // namespace

Outcome<std::optional<ByteRange>> select_range(std::string_view header, std::uint64_t size) {
  constexpr std::string_view unit = "bytes=";
  if (!header.starts_with(unit)) return std::nullopt;
  const std::vector<std::string_view> ends = split(header.substr(unit.size()), '-');
  if (ends.size() != 2) return std::nullopt;
  const std::optional<std::uint64_t> left = parse_position(ends[0]);
  const std::optional<std::uint64_t> right = parse_position(ends[1]);

  std::uint64_t first = left.value_or(0);
  std::uint64_t end = size;
  if (left && right && *left <= *right) {
    end = std::min(*right + 1, size);
  } else if (ends[0].empty() && right) {
    first = size - std::min(*right, size);
  } else if (!left || !ends[1].empty()) {
    return std::nullopt;
  }
  if (first >= end) return invalid_range("The range {} lies outside the object's {} bytes", header, size);
  return ByteRange{.first = first, .count = end - first};
}

std::string quote_etag(std::string_view etag) { return fmt::format("\"{}\"", etag); }

std::string_view unquote_etag(std::string_view text) {
  text = trim(text);
  return text.size() >= 2 && text.starts_with('"') && text.ends_with('"') ? text.substr(1, text.size() - 2) : text;
}

bool names_etag(std::string_view header, std::string_view etag) {
  return header == "*" ||
         std::ranges::any_of(split(header, ','), [&](std::string_view named) { return unquote_etag(named) == etag; });
}

std::string http_date(std::int64_t time_ms) {
  return fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", std::chrono::sys_seconds(std::chrono::seconds(time_ms / 1000)));
}

}  // namespace carbon::api::s3
