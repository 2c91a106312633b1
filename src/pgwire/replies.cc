#include "pgwire/replies.h"

#include "base/text.h"

namespace carbon::pgwire {

void Replies::add_columns(std::span<const sql::PgColumn> columns, const Formats& formats) {
  if (columns.empty()) return add('n');
  const std::size_t start = begin('T');
  append(static_cast<std::int16_t>(columns.size()));
  for (std::size_t place = 0; place < columns.size(); ++place) {
    const sql::PgColumn& column = columns[place];
    const sql::PgType& type = *sql::pg_type(column.type);
    append(column.name.contains('\0') ? printable(column.name) : column.name);
    bytes.append(6, '\0');  // no table's column
    append(column.type);
    append(column.type == type.array ? std::int16_t{-1} : type.bytes);
    append(column.modifier);
    append(static_cast<std::int16_t>(formats.is_binary(place)));
  }
  end(start);
}

void Replies::add_parameter_types(std::span<const std::int32_t> types) {
  const std::size_t start = begin('t');
  append(static_cast<std::int16_t>(types.size()));
  for (const std::int32_t type : types) append(type);
  end(start);
}

void Replies::add_error(std::string_view severity, const Fault& fault, std::size_t position) {
  const std::size_t start = begin('E');
  for (const std::string& field :
       {concat("S", severity), concat("V", severity), "C" + fault.sqlstate, "M" + fault.message})
    append(field);
  if (position > 0) append(fmt::format("P{}", position));
  // By this name drivers know that they should prepare the statement again.
  if (fault.message.starts_with("cached plan")) append("RRevalidateCachedQuery");
  append("");
  end(start);
}

void Replies::add_notice(std::string_view message) {
  add('N', "SNOTICE", "VNOTICE", "C00000", "M" + printable_lines(message), "");
}

}  // namespace carbon::pgwire
