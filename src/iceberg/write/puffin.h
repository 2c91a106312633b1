#pragma once

#include "base/json.h"
#include "iceberg/scan/positions.h"
#include "iceberg/scan/tasks.h"

namespace carbon::iceberg {

/// Makes one Puffin file of deletion vectors.
class PuffinWriter {
 public:
  explicit PuffinWriter(std::string path);

  void add(const TableFile& data, const Positions& deleted);
  std::size_t size() const { return bytes_.size(); }

  /// The bytes, and the manifest's entry for each vector.
  std::pair<std::string, std::vector<TableFile>> finish() &&;

 private:
  std::string path_;
  std::string bytes_;
  json::Array blobs_;
  std::vector<TableFile> vectors_;
};

}  // namespace carbon::iceberg
