#include "storage/object_key.h"

#include "base/text.h"

namespace carbon::storage {

Result<ObjectKey> ObjectKey::parse(std::string_view text) {
  if (text.size() > max_bytes) return bad_request("A key may have {} bytes, and this has {}", max_bytes, text.size());
  // A listing is XML, which cannot carry control characters, U+FFFE or U+FFFF.
  if (printable(text) != text || text.contains("\xEF\xBF\xBE") || text.contains("\xEF\xBF\xBF")) {
    return bad_request("The key \"{}\" must be UTF-8 without control characters", printable(text));
  }
  for (const std::string_view segment : split(text.substr(0, text.size() - (text.ends_with('/') ? 1 : 0)), '/')) {
    if (segment.empty()) return bad_request("The key \"{}\" has an empty segment", text);
    if (segment == "." || segment == "..") return bad_request("The key \"{}\" has a dot segment", text);
    if (segment.size() > max_segment_bytes) {
      return bad_request("The key \"{}\" has a segment of more than {} bytes", text, max_segment_bytes);
    }
  }
  return ObjectKey(text);
}

}  // namespace carbon::storage
