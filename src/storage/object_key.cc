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
  }
  return ObjectKey(text);
}

std::string ObjectKey::path() const { return path_of_key(text_); }

std::string path_of_key(std::string_view key) {
  constexpr std::size_t max_name_bytes = 255;
  constexpr std::size_t piece_bytes = max_name_bytes - 2;
  std::string path;
  for (std::string_view segment : split(key, '/')) {
    if (segment.size() > max_name_bytes) {
      for (; segment.size() > piece_bytes; segment.remove_prefix(piece_bytes)) {
        path.append(segment.substr(0, piece_bytes)).append(segment_joint);
      }
    }
    path.append(segment).push_back('/');
  }
  path.pop_back();
  return path;
}

}  // namespace carbon::storage
