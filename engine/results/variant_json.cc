#include "engine/results/variant_json.h"

#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/encoding.h"
#include "base/ids.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "engine/results/value_text.h"

namespace carbon::engine {
namespace {

constexpr int max_variant_depth = 1000;
/// Parts of a value can share their bytes, so a small one can stand for any amount of text. No row can have more.
constexpr std::size_t max_variant_bytes = 64 * mib;

Failure damaged() { return unprocessable("A VARIANT is damaged, or of a newer kind than Carbon knows"); }

Result<std::string_view> slice(std::string_view bytes, std::size_t start, std::size_t count) {
  if (start > bytes.size() || count > bytes.size() - start) return damaged();
  return bytes.substr(start, count);
}

/// Unsigned and little-endian, of up to four bytes.
Result<std::size_t> number_at(std::string_view bytes, std::size_t start, std::size_t width) {
  CARBON_ASSIGN(const std::string_view digits, slice(bytes, start, width));
  std::size_t number = 0;
  for (const char byte : std::views::reverse(digits)) number = (number << 8U) | static_cast<unsigned char>(byte);
  return number;
}

/// By the encoding's type id, for those whose bytes are laid out as Arrow's are.
std::shared_ptr<arrow::DataType> fixed_type(std::size_t id) {
  switch (id) {
    case 3: return arrow::int8();
    case 4: return arrow::int16();
    case 5: return arrow::int32();
    case 6: return arrow::int64();
    case 7: return arrow::float64();
    case 11: return arrow::date32();
    case 12: return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case 13: return arrow::timestamp(arrow::TimeUnit::MICRO);
    case 14: return arrow::float32();
    case 17: return arrow::time64(arrow::TimeUnit::MICRO);
    case 18: return arrow::timestamp(arrow::TimeUnit::NANO, "UTC");
    case 19: return arrow::timestamp(arrow::TimeUnit::NANO);
    default: return nullptr;
  }
}

class VariantWriter {
 public:
  explicit VariantWriter(std::string_view metadata) : metadata_(metadata) {}

  std::string out;

  /// `bytes` start with the value, and may go on after it.
  Result<void> write(std::string_view bytes, int depth) {
    if (depth > max_variant_depth || out.size() > max_variant_bytes)
      return unprocessable("A VARIANT is too large, or nested more than {} deep; select parts of it",
                           max_variant_depth);
    CARBON_ASSIGN(const std::size_t first, number_at(bytes, 0, 1));
    const std::size_t header = first >> 2U;
    bytes.remove_prefix(1);
    switch (first & 3U) {
      case 0: return write_primitive(header, bytes);
      case 1: return write_string(slice(bytes, 0, header));
      case 2: return write_items(bytes, (header & 16U) != 0, ((header >> 2U) & 3U) + 1, (header & 3U) + 1, depth);
      default: return write_items(bytes, (header & 4U) != 0, 0, (header & 3U) + 1, depth);
    }
  }

 private:
  Result<void> write_string(const Result<std::string_view>& text) {
    if (!text || !is_utf8(*text)) return damaged();
    json::append_quoted(out, *text);
    return {};
  }

  void write_fixed(const std::shared_ptr<arrow::DataType>& type, std::string bytes) {
    const auto value = arrow::ArrayData::Make(type, 1, {nullptr, arrow::Buffer::FromString(std::move(bytes))});
    std::string text;
    append_text(text, *arrow::MakeArray(value), 0);
    const bool is_number = !arrow::is_temporal(type->id()) && text != "NaN" && !text.ends_with("Infinity");
    is_number ? void(out += text) : json::append_quoted(out, text);
  }

  Result<void> write_decimal(std::string_view bytes, std::size_t width) {
    CARBON_ASSIGN(const std::size_t scale, number_at(bytes, 0, 1));
    CARBON_ASSIGN(const std::string_view digits, slice(bytes, 1, width));
    std::string widened(digits);
    widened.resize(16, static_cast<unsigned char>(digits.back()) >= 0x80 ? '\xFF' : '\0');
    write_fixed(arrow::decimal128(38, static_cast<std::int32_t>(scale)), std::move(widened));
    return {};
  }

  Result<void> write_primitive(std::size_t id, std::string_view bytes) {
    if (const auto type = fixed_type(id)) {
      CARBON_ASSIGN(const std::string_view fixed, slice(bytes, 0, static_cast<std::size_t>(type->byte_width())));
      write_fixed(type, std::string(fixed));
      return {};
    }
    const auto sized = [&] { return number_at(bytes, 0, 4).and_then(std::bind_front(slice, bytes, 4)); };
    switch (id) {
      case 0: out += "null"; return {};
      case 1: out += "true"; return {};
      case 2: out += "false"; return {};
      case 8: return write_decimal(bytes, 4);
      case 9: return write_decimal(bytes, 8);
      case 10: return write_decimal(bytes, 16);
      case 15: return sized().transform([&](std::string_view binary) { json::append_quoted(out, to_base64(binary)); });
      case 16: return write_string(sized());
      case 20:
        return slice(bytes, 0, 16).transform([&](std::string_view uuid) {
          json::append_quoted(out, Uuid::parse(to_hex(uuid)).value().text());
        });
      default: return damaged();
    }
  }

  Result<std::string_view> key_at(std::size_t index) const {
    CARBON_ASSIGN(const std::size_t header, number_at(metadata_, 0, 1));
    const std::size_t width = (header >> 6U) + 1;
    CARBON_ASSIGN(const std::size_t count, number_at(metadata_, 1, width));
    CARBON_ASSIGN(const std::size_t start, number_at(metadata_, 1 + ((index + 1) * width), width));
    CARBON_ASSIGN(const std::size_t end, number_at(metadata_, 1 + ((index + 2) * width), width));
    if ((header & 15U) != 1 || index >= count || end < start) return damaged();
    return slice(metadata_, 1 + ((count + 2) * width) + start, end - start);
  }

  /// An object, or an array if `key_width` is 0: the count, the keys' numbers, the offsets, and then the values.
  Result<void> write_items(std::string_view bytes, bool is_large, std::size_t key_width, std::size_t offset_width,
                           int depth) {
    const std::size_t keys = is_large ? 4 : 1;
    CARBON_ASSIGN(const std::size_t count, number_at(bytes, 0, keys));
    const std::size_t offsets = keys + (count * key_width);
    const std::size_t values = offsets + ((count + 1) * offset_width);
    out += key_width > 0 ? '{' : '[';
    for (std::size_t item = 0; item < count; ++item) {
      if (item > 0) out += ',';
      if (key_width > 0) {
        CARBON_ASSIGN(const std::size_t key, number_at(bytes, keys + (item * key_width), key_width));
        CARBON_TRY(write_string(key_at(key)));
        out += ':';
      }
      CARBON_ASSIGN(const std::size_t offset, number_at(bytes, offsets + (item * offset_width), offset_width));
      CARBON_TRY(write(bytes.substr(std::min(values + offset, bytes.size())), depth + 1));
    }
    out += key_width > 0 ? '}' : ']';
    return {};
  }

  const std::string_view metadata_;
};

}  // namespace

Result<std::string> variant_json(std::string_view metadata, std::string_view value) {
  VariantWriter writer(metadata);
  CARBON_TRY(writer.write(value, 0));
  return std::move(writer.out);
}

}  // namespace carbon::engine
