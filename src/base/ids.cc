#include "base/ids.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

#include "base/crypto.h"

namespace carbon {
namespace {

bool read_half(std::string_view digits, std::uint64_t& half) {
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), half, 16);
  return error == std::errc{} && end == digits.end();
}

}  // namespace

Uuid Uuid::random() {
  const std::string bytes = crypto::random_bytes(16);
  Uuid uuid;
  std::memcpy(&uuid.high, bytes.data(), 8);
  std::memcpy(&uuid.low, bytes.data() + 8, 8);
  uuid.high = (uuid.high & ~0xF000ULL) | 0x4000ULL;
  uuid.low = (uuid.low >> 2U) | (1ULL << 63U);
  return uuid;
}

std::optional<Uuid> Uuid::parse(std::string_view text) {
  std::string digits;
  if (text.size() == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-') {
    digits = text;
    std::erase(digits, '-');
    text = digits;
  }
  Uuid uuid;
  if (text.size() != 32 || !read_half(text.substr(0, 16), uuid.high) || !read_half(text.substr(16), uuid.low)) {
    return std::nullopt;
  }
  return uuid;
}

std::string Uuid::hex() const {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(32, '0');
  for (std::size_t i = 0; i < 16; ++i) {
    text[15 - i] = digits[(high >> (4 * i)) & 15U];
    text[31 - i] = digits[(low >> (4 * i)) & 15U];
  }
  return text;
}

std::string Uuid::text() const {
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32U, (high >> 16U) & 0xFFFFU, high & 0xFFFFU,
                     low >> 48U, low & 0xFFFF'FFFF'FFFFULL);
}

}  // namespace carbon
