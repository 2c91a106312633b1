#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

namespace carbon::iceberg::avro {

/// Makes an object container file, with deflated blocks.
class Writer {
 public:
  Writer(const json::Value& schema, Properties properties);

  /// An encoded record.
  void add(std::string_view record);
  /// So far, without the block that is being filled.
  std::size_t size() const { return file_.size(); }
  std::string finish() &&;

 private:
  void end_block();

  std::string sync_;
  std::string file_;
  std::string block_;
  std::int64_t records_ = 0;  ///< in the block
};

}  // namespace carbon::iceberg::avro
