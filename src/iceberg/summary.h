#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace carbon::iceberg {

/// A snapshot's summary, kept as the JSON that it is written as. A commit copies and writes every snapshot's, and reads
/// only the newest.
class Summary {
 public:
  Summary(const Properties& fields = {});

  const std::string& text() const { return text_; }
  /// Parses the summary.
  Properties fields() const;
  /// Parses the summary, and gives one of its fields.
  std::optional<std::string> find(std::string_view key) const;

  bool operator==(const Summary&) const = default;

 private:
  std::string text_;
};

}  // namespace carbon::iceberg
