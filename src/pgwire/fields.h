#pragma once

#include <cstring>
#include <optional>

#include "sql/pg_types.h"

namespace carbon::pgwire {

/// Reads the parts of a message or of a binary value, which it borrows. Past the end each is zero or empty, so a caller
/// asks is_whole() once it has read them all.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) {
      is_short_ = true;
      count = 0;
      rest_ = {};
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <std::integral Number>
  Number number() {
    Number value = 0;
    if (const std::string_view bytes = take(sizeof(Number)); !bytes.empty())
      std::memcpy(&value, bytes.data(), bytes.size());
    return std::endian::native == std::endian::big ? value : std::byteswap(value);
  }

  /// Up to a NUL.
  std::string_view text() {
    const std::string_view taken = take(rest_.find('\0'));
    take(1);
    return taken;
  }

  /// A length and that many bytes; or a null.
  std::optional<std::string_view> value() {
    const auto length = number<std::uint32_t>();
    return length == UINT32_MAX ? std::nullopt : std::optional(take(length));
  }

  std::string_view rest() const { return rest_; }
  bool is_short() const { return is_short_; }
  /// Whether all were there, and no more.
  bool is_whole() const { return !is_short_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool is_short_ = false;
};

}  // namespace carbon::pgwire
