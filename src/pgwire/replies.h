#pragma once

#include <span>

#include "pgwire/fault.h"
#include "pgwire/requests.h"
#include "sql/pg_types.h"

namespace carbon::pgwire {

/// The messages that wait to be sent to a client.
class Replies {
 public:
  std::string bytes;

  /// Each part is a number of its size on the wire, or a text, which gets its NUL.
  template <class... Parts>
  void add(char type, const Parts&... parts) {
    const std::size_t start = begin(type);
    (append(parts), ...);
    end(start);
  }

  /// Between these two, the message is appended to `bytes`.
  std::size_t begin(char type) {
    bytes.append(1, type).append(4, '\0');
    return bytes.size() - 4;
  }
  void end(std::size_t start) { sql::patch_length(bytes, start, 4); }

  /// With no column, it says that there are no rows.
  void add_columns(std::span<const sql::PgColumn> columns, const Formats& formats);
  void add_parameter_types(std::span<const std::int32_t> types);
  /// `position` counts characters from 1; 0 is none.
  void add_error(std::string_view severity, const Fault& fault, std::size_t position = 0);
  void add_notice(std::string_view message);

  void append(std::integral auto number) { sql::append_big_endian(bytes, number); }
  void append(std::string_view text) { bytes.append(text).push_back('\0'); }
};

}  // namespace carbon::pgwire
