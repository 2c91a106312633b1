#include <ranges>

#include "base/text.h"
#include "policies/statement.h"

namespace carbon::policies {
namespace {

using access::Mask;
using iceberg::TypeKind;

std::string redacted(const sql::Dialect& dialect, std::string_view text) {
  return dialect.replace_all(dialect.replace_all(text, "[^0-9(),.@-]", "x"), "[0-9]", "n");
}

std::string in_reverse(const sql::Dialect& dialect, std::string_view hex, int bytes) {
  std::string pattern;
  std::string with;
  for (int group = bytes; group > 0; --group) {
    pattern += "(..)";
    with += dialect.matched_group(group);
  }
  return dialect.replace_all(hex, pattern, with);
}

/// Both the number and its digest are little-endian.
std::string hashed_integer(const sql::Dialect& dialect, std::string_view value, int bytes) {
  const std::string own = fmt::format("right(lpad(hex(CAST({} AS BIGINT)), 16, '0'), {})", value, 2 * bytes);
  const std::string digest = dialect.sha256_hex(concat("unhex(", in_reverse(dialect, own, bytes), ")"));
  const std::string hex = in_reverse(dialect, fmt::format("left({}, {})", digest, 2 * bytes), bytes);
  return bytes == 4 ? dialect.int32_of_hex(hex) : dialect.int64_of_hex(hex);
}

std::string fixed_value(const sql::Dialect& dialect, const iceberg::Type& type) {
  if (iceberg::units_per_day(type.kind) != 0) return "TIMESTAMP '1970-01-01 00:00:00'";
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

std::string struct_sql(const sql::Dialect& dialect, const iceberg::Type& type, std::span<const std::string> values) {
  std::vector<std::string> parts;
  for (const auto& [field, value] : std::views::zip(type.fields, values))
    parts.push_back(dialect.struct_field(dialect.quoted(field.name), value));
  return dialect.struct_of(join(parts, ", "));
}

std::string masked_sql(const sql::Dialect& dialect, const std::string& value, const iceberg::Type& type, Mask mask) {
  switch (mask) {
    case Mask::month:
    case Mask::year: {
      const std::string start = fmt::format("date_trunc('{}', {})", mask == Mask::year ? "year" : "month", value);
      return type.kind == TypeKind::date ? concat("CAST(", start, " AS DATE)") : start;
    }
    case Mask::first_4:
      return fmt::format("left({}, 4) || {}", value, redacted(dialect, concat("substr(", value, ", 5)")));
    case Mask::last_4:
      return fmt::format("{} || right({}, 4)",
                         redacted(dialect, fmt::format("left({0}, greatest(length({0}) - 4, 0))", value)), value);
    case Mask::alphanum: return redacted(dialect, value);
    case Mask::sha_256:
      if (type.kind == TypeKind::string) return dialect.sha256_hex(value);
      if (type.kind == TypeKind::binary) return concat("unhex(", dialect.sha256_hex(value), ")");
      return hashed_integer(dialect, value, type.kind == TypeKind::int32 ? 4 : 8);
    case Mask::fixed_value: return fixed_value(dialect, type);
    case Mask::null: break;
  }
  return "NULL";
}

}  // namespace carbon::policies
