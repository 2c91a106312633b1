#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace carbon::api::s3 {

/// The running value of an `x-amz-checksum-*` header.
class Checksum {
 public:
  /// `header` is in lower case. Null unless it ends in crc32, crc32c, crc64nvme, sha1 or sha256.
  static std::unique_ptr<Checksum> for_header(std::string_view header);

  virtual ~Checksum() = default;
  virtual void update(std::string_view data) = 0;
  /// In base64, as the header has it. Call once.
  virtual std::string finish() = 0;
};

}  // namespace carbon::api::s3
