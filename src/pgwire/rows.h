#pragma once

#include "pgwire/commands.h"
#include "pgwire/replies.h"
#include "pgwire/values.h"

namespace carbon::pgwire {

/// Puts an engine's rows in the form that a client has asked for. It borrows all that it is given.
class RowWriter {
 public:
  /// Unless `copy` is null, they go as a COPY's data.
  RowWriter(Replies& replies, std::span<const sql::PgColumn> columns, const Formats& formats, const CopyFormat* copy,
            TextWriter texts);

  void begin();
  /// Takes a whole DataRow with binary values. False if it is none of these columns.
  [[nodiscard]] bool add(std::string_view row);
  void end();

 private:
  bool add_data_row(std::string_view values);
  bool add_line(std::string_view values);
  void add_field(std::string_view text);

  Replies& replies_;
  std::span<const sql::PgColumn> columns_;
  const Formats& formats_;
  const CopyFormat* copy_;
  TextWriter texts_;
  const bool is_all_binary_;
  std::string first_bytes_;  ///< of a binary COPY, until they are sent
  std::string field_;
};

}  // namespace carbon::pgwire
