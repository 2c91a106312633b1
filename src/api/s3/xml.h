#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/s3/fault.h"
#include "http/message.h"
#include "storage/multipart_uploads.h"

namespace carbon::api::s3 {

/// Builds an answer. Element names must outlive the writer; text may be any bytes, and is escaped.
class XmlWriter {
 public:
  explicit XmlWriter(std::string_view root);

  XmlWriter& open(std::string_view name);
  XmlWriter& close();
  XmlWriter& add(std::string_view name, std::string_view text);
  /// Closes what is open. Call once.
  http::Response finish(int status = 200);

 private:
  std::string text_;
  std::vector<std::string_view> open_;
};

struct DeleteList {
  std::vector<std::string> keys;  ///< 1 to 1,000, not checked
  bool quiet = false;
};

/// The body of DeleteObjects.
Outcome<DeleteList> parse_delete_list(std::string_view body);
/// The body of CompleteMultipartUpload: at least one part, in ascending order.
Outcome<std::vector<storage::Part>> parse_part_list(std::string_view body);
Outcome<int> parse_part_number(std::string_view text);

}  // namespace carbon::api::s3
