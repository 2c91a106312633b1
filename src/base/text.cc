#include "base/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace carbon {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

/// Calls `visit(code point, its bytes)` along the text. A byte that is not UTF-8 comes alone, with a code point of -1.
void for_each_character(std::string_view text, auto visit) {
  while (!text.empty()) {
    utf8proc_int32_t code = -1;
    const auto read = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    const std::size_t size = read > 0 ? static_cast<std::size_t>(read) : 1;
    visit(code, text.substr(0, size));
    text.remove_prefix(size);
  }
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string_view without_bom(std::string_view text) { return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text; }

std::string_view without_trailing(std::string_view text, char c) {
  return text.substr(0, text.find_last_not_of(c) + 1);
}

std::string to_lower(std::string_view text) {
  std::string changed(text);
  std::ranges::transform(changed, changed.begin(), lower);
  return changed;
}

std::string to_upper(std::string_view text) {
  std::string changed(text);
  std::ranges::transform(changed, changed.begin(), upper);
  return changed;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) { return std::ranges::equal(a, b, {}, lower, lower); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (equal_ignoring_case(text, "true")) return true;
  if (equal_ignoring_case(text, "false")) return false;
  return std::nullopt;
}

bool is_utf8(std::string_view text) {
  bool valid = true;
  for_each_character(text, [&](int code, std::string_view) { valid = valid && code >= 0; });
  return valid;
}

std::string printable(std::string_view text) {
  std::string shown;
  for_each_character(text, [&](int code, std::string_view bytes) {
    if (code >= 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC) {
      shown += bytes;
      return;
    }
    for (const char byte : bytes) shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
  });
  return shown;
}

bool is_slug(std::string_view text) {
  const auto fits = [](char c) { return (is_ascii_alnum(c) && c == lower(c)) || c == '-' || c == '_'; };
  return !text.empty() && text.size() <= 63 && std::ranges::all_of(text, fits);
}

std::string escape_non_ascii(std::string_view text) {
  std::string out;
  for_each_character(text, [&](int code, std::string_view bytes) {
    if (code > 0xFFFF) {
      out += fmt::format(R"(\u{:04x}\u{:04x})", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    } else {
      out += code > 0x7F ? fmt::format(R"(\u{:04x})", code) : bytes;
    }
  });
  return out;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for_each_character(text, [&](int code, std::string_view) {
    width += code < 0 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(code));
  });
  return width;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0U);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (lower(c) == lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string did_you_mean(std::string_view typed, std::span<const std::string_view> known) {
  const auto distance = [&](std::string_view word) { return edit_distance(typed.substr(0, 64), word); };
  const auto best = std::ranges::min_element(known, {}, distance);
  if (best == known.end() || distance(*best) > 1 + (best->size() / 4)) return {};
  return fmt::format("; did you mean \"{}\"?", *best);
}

std::string printable_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.push_back(printable(line));
  return join(lines, "\n");
}

}  // namespace carbon
