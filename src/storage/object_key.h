#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace carbon::storage {

/// A key of the built-in store that is safe to use as a relative path: no two keys name one file, and none leads out
/// of a folder that it starts with. One that ends in `/` is a folder's marker.
class ObjectKey {
 public:
  static constexpr std::size_t max_bytes = 1024;

  /// Fails with bad_request, giving the reason.
  static Result<ObjectKey> parse(std::string_view text);

  const std::string& text() const { return text_; }
  std::string path() const;  ///< see path_of_key()
  bool is_marker() const { return text_.ends_with('/'); }

 private:
  explicit ObjectKey(std::string_view text) : text_(text) {}

  std::string text_;
};

/// Stands inside a path where a segment was cut. No key has a control character, so it cannot be mistaken.
inline constexpr std::string_view segment_joint = "\x01/\x01";

/// Where a key, or the folder of one, lies below the bucket. That is the key itself, unless a segment is longer than a
/// file's name can be, as an escaped partition value soon is: such a segment is cut into nested folders.
std::string path_of_key(std::string_view key);

/// `text` up to and including its last slash; empty if it has none.
inline std::string_view folder_of(std::string_view text) { return text.substr(0, text.rfind('/') + 1); }

}  // namespace carbon::storage
