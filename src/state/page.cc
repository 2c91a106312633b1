#include "state/page.h"

#include "base/text.h"

namespace carbon::catalog {

Failure bad_cursor() { return bad_request("The cursor is not one that this listing gave"); }

Result<TimeCursor> TimeCursor::parse(std::string_view text) {
  if (text.empty()) return TimeCursor();
  const std::vector<std::string_view> parts = split(text, ' ');
  const auto time = parse_integer(parts.front());
  const auto last_id = Uuid::parse(parts.back());
  if (!time || !last_id) return bad_cursor();
  return TimeCursor{*time, *last_id};
}

}  // namespace carbon::catalog
