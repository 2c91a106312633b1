#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "base/result.h"
#include "sql/pg_types.h"

namespace carbon::pgwire {

/// Writes binary values as the text that PostgreSQL gives for them.
class TextWriter {
 public:
  /// Null stands for UTC.
  explicit TextWriter(const std::chrono::time_zone* zone = nullptr, bool iso_intervals = false)
      : zone_(zone), iso_intervals_(iso_intervals) {}

  /// `type` is one that sql::pg_type() knows. False if the bytes are no value of it.
  [[nodiscard]] bool append(std::string& out, std::int32_t type, std::string_view binary);

 private:
  bool append_array(std::string& out, std::int32_t item_type, std::string_view binary);
  void append_timestamp(std::string& out, std::int64_t micros, bool has_zone);
  std::int64_t offset_seconds(std::int64_t unix_seconds);

  const std::chrono::time_zone* zone_;
  bool iso_intervals_;
  std::chrono::sys_info period_{};  ///< that the last timestamp was in
};

using Items = std::vector<std::optional<std::string>>;
/// Of an array's text, with one dimension.
Result<Items> read_array(std::string_view text);
/// Of a `bytea`'s text, in either of its forms.
Result<std::string> read_bytea(std::string_view text);

}  // namespace carbon::pgwire
