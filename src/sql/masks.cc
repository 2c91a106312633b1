#include "sql/masks.h"

#include <ranges>

#include "base/encoding.h"
#include "base/text.h"

namespace carbon::sql {
namespace {

using access::Mask;
using iceberg::TypeKind;

std::string redacted(const Dialect& dialect, std::string_view text) {
  return dialect.replace_all(dialect.replace_all(text, "[^0-9(),.@-]", "x"), "[0-9]", "n");
}

std::string in_reverse(const Dialect& dialect, std::string_view hex, int bytes) {
  std::string pattern;
  std::string with;
  for (int group = bytes; group > 0; --group) {
    pattern += "(..)";
    with += dialect.matched_group(group);
  }
  return dialect.replace_all(hex, pattern, with);
}

/// Gives the hex digits of a text's or some bytes' digest.
using Digest = std::function<std::string(const std::string& value)>;

/// HMAC, of which neither engine has a function. It takes only bytes.
Digest keyed_digest(Composer& composer, std::string key) {
  constexpr std::size_t block_bytes = 64;
  key.resize(block_bytes);
  const auto padded = [&](unsigned pad) {
    std::string bytes = key;
    for (char& byte : bytes) byte = static_cast<char>(static_cast<unsigned char>(byte) ^ pad);
    return composer.parameter({TypeKind::binary}, iceberg::Value(bytes));
  };
  return [&dialect = composer.dialect(), inner = padded(0x36), outer = padded(0x5C)](const std::string& bytes) {
    const std::string first = dialect.sha256_hex(fmt::format("unhex({}) || {}", inner, bytes));
    return dialect.sha256_hex(fmt::format("unhex({}) || unhex({})", outer, first));
  };
}

/// Both a number and its digest are little-endian.
std::string hashed(const Dialect& dialect, const std::string& value, TypeKind kind, const Digest& digest) {
  if (kind == TypeKind::string) return digest(value);
  if (kind == TypeKind::binary) return concat("unhex(", digest(value), ")");
  const int bytes = kind == TypeKind::int32 ? 4 : 8;
  const std::string own = fmt::format("right(lpad(hex(CAST({} AS BIGINT)), 16, '0'), {})", value, 2 * bytes);
  const std::string whole = digest(concat("unhex(", in_reverse(dialect, own, bytes), ")"));
  const std::string hex = in_reverse(dialect, fmt::format("left({}, {})", whole, 2 * bytes), bytes);
  return bytes == 4 ? dialect.int32_of_hex(hex) : dialect.int64_of_hex(hex);
}

bool has_zone(const iceberg::Type& type) {
  return type.kind == TypeKind::timestamptz || type.kind == TypeKind::timestamptz_ns;
}

std::string fixed_value(const Dialect& dialect, const iceberg::Type& type) {
  const std::string epoch = "TIMESTAMP '1970-01-01 00:00:00'";
  if (iceberg::units_per_day(type.kind) != 0) return has_zone(type) ? dialect.switch_utc(epoch) : epoch;
  switch (type.kind) {
    case TypeKind::boolean: return "false";
    case TypeKind::string: return "'XXXXXXXX'";
    case TypeKind::date: return "DATE '1970-01-01'";
    case TypeKind::time: return "TIME '00:00:00'";
    case TypeKind::uuid: return concat("'", Uuid().text(), "'");
    case TypeKind::fixed:
    case TypeKind::binary: return fmt::format("unhex(repeat('00', {}))", type.length);
    case TypeKind::list: return dialect.empty_list();
    case TypeKind::map: return "map()";
    case TypeKind::structure: {
      const auto of = [&](const iceberg::Field& field) { return fixed_value(dialect, field.type); };
      return struct_sql(dialect, type, std::views::transform(type.fields, of) | std::ranges::to<std::vector>());
    }
    default: return "0";
  }
}

}  // namespace

std::string struct_sql(const Dialect& dialect, const iceberg::Type& type, std::span<const std::string> values) {
  std::vector<std::string> parts;
  for (const auto& [field, value] : std::views::zip(type.fields, values))
    parts.push_back(dialect.struct_field(dialect.quoted(field.name), value));
  return dialect.struct_of(join(parts, ", "));
}

std::string masked_sql(Composer& composer, const std::string& value, const iceberg::Type& type, Mask mask,
                       std::string_view hash_key) {
  const Dialect& dialect = composer.dialect();
  switch (mask) {
    case Mask::month:
    case Mask::year: {
      const std::string start = fmt::format("date_trunc('{}', {})", mask == Mask::year ? "year" : "month",
                                            has_zone(type) ? dialect.switch_utc(value) : value);
      if (has_zone(type)) return dialect.switch_utc(start);
      return type.kind == TypeKind::date ? concat("CAST(", start, " AS DATE)") : start;
    }
    case Mask::first_4:
      return fmt::format("left({}, 4) || {}", value, redacted(dialect, concat("substr(", value, ", 5)")));
    case Mask::last_4:
      return fmt::format("{} || right({}, 4)",
                         redacted(dialect, fmt::format("left({0}, greatest(length({0}) - 4, 0))", value)), value);
    case Mask::alphanum: return redacted(dialect, value);
    case Mask::sha_256: return hashed(dialect, value, type.kind, dialect.sha256_hex);
    case Mask::keyed:
      return hashed(dialect, type.kind == TypeKind::string ? dialect.utf8_bytes(value) : value, type.kind,
                    keyed_digest(composer, std::string(hash_key)));
    case Mask::fixed_value: return fixed_value(dialect, type);
    case Mask::null: break;
  }
  return "NULL";
}

}  // namespace carbon::sql
