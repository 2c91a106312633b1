#include "iceberg/avro/writer.h"

#include "base/compression.h"
#include "base/ids.h"
#include "base/limits.h"
#include "iceberg/avro/decoder.h"

namespace carbon::iceberg::avro {

Writer::Writer(const json::Value& schema, Properties properties) : sync_(Uuid::random().raw()), file_("Obj\1") {
  properties["avro.schema"] = json::serialize(schema);
  properties["avro.codec"] = "deflate";
  append_long(file_, std::ssize(properties));
  for (const auto& [key, value] : properties) {
    append_bytes(file_, key);
    append_bytes(file_, value);
  }
  append_long(file_, 0);
  file_ += sync_;
}

void Writer::add(std::string_view record) {
  block_ += record;
  ++records_;
  if (block_.size() >= 64 * kib) end_block();
}

void Writer::end_block() {
  if (records_ == 0) return;
  append_long(file_, std::exchange(records_, 0));
  append_bytes(file_, deflate(block_));
  file_ += sync_;
  block_.clear();
}

std::string Writer::finish() && {
  end_block();
  return std::move(file_);
}

}  // namespace carbon::iceberg::avro
