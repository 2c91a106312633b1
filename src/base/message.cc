#include "base/message.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/text.h"

namespace carbon::json {

std::string Time::text() const { return iso_time(ms); }

Result<BigId> BigId::from_text(std::string_view text) {
  if (const std::optional<std::int64_t> number = parse_integer(text)) return *number;
  return bad_request("A snapshot's id is a whole number, not \"{}\"", text);
}

Result<Cursor> Cursor::from_text(std::string_view text) {
  if (std::optional<std::string> decoded = from_hex(text)) return *std::move(decoded);
  return bad_request("The cursor \"{}\" is not one that this listing gave", text);
}

std::string Cursor::text() const { return to_hex(key); }

}  // namespace carbon::json
