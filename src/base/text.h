#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace carbon {

constexpr bool is_ascii_alnum(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_ascii_control(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7F; }

/// Whether it is 1 to 63 lower-case letters, digits, dashes and underscores.
bool is_slug(std::string_view text);

/// Several times quicker than formatting, for what every load does.
template <class... Pieces>
std::string concat(const Pieces&... pieces) {
  std::string text;
  text.reserve((std::string_view(pieces).size() + ...));
  (text.append(pieces), ...);
  return text;
}

/// Empty pieces are kept, so an empty text gives one.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string_view trim(std::string_view text);  ///< of ASCII white space
std::string_view without_bom(std::string_view text);
std::string_view without_trailing(std::string_view text, char c);

/// Letter case here is ASCII's only.
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// The whole text as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// `true` or `false`, in any letter case.
std::optional<bool> parse_boolean(std::string_view text);

bool is_utf8(std::string_view text);
/// Writes control characters and bytes that are not UTF-8 as `\xNN`, for logs, terminals and error messages.
std::string printable(std::string_view text);
/// The same, but line ends stay.
std::string printable_lines(std::string_view text);
/// Writes each character of UTF-8 text that is not ASCII as JSON does, with `\u`.
std::string escape_non_ascii(std::string_view text);
/// How many terminal columns printable text takes.
std::size_t display_width(std::string_view text);

/// How many bytes must be added, dropped or changed to make one of the other.
std::size_t edit_distance(std::string_view a, std::string_view b);
/// `; did you mean "listen"?` if one of `known` is close to `typed`, else empty.
std::string did_you_mean(std::string_view typed, std::span<const std::string_view> known);

}  // namespace carbon
