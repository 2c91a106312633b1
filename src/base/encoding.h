#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace carbon {

std::string to_hex(std::string_view bytes);  ///< lower case
std::optional<std::string> from_hex(std::string_view digits);

std::string to_base64(std::string_view bytes);  ///< the standard alphabet, padded
/// Accepts only what to_base64 writes, so no two texts give the same bytes.
std::optional<std::string> from_base64(std::string_view text);

/// Escapes everything but RFC 3986's unreserved characters and those in `keep`.
std::string percent_encode(std::string_view text, std::string_view keep = "");

enum class Plus : std::uint8_t { literal, space };
/// Nothing if a `%` is not followed by two hex digits.
std::optional<std::string> percent_decode(std::string_view text, Plus plus);

}  // namespace carbon
