#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "sql/protocol.h"

namespace carbon::engine {

/// Makes chunks of one format. Each chunk of JSON is an array of rows, and each of Arrow a whole stream. Chunks of CSV
/// and of Parquet make one file when joined.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Takes rows from the start of the batch until the chunk has about `wanted_bytes`. Gives their number, 1 at least.
  virtual Result<std::int64_t> add(const arrow::RecordBatch& batch, std::size_t wanted_bytes) = 0;
  virtual std::size_t bytes() const = 0;
  /// Ends the chunk, and starts the next.
  virtual Result<std::string> take() = 0;
  /// After the last row. Gives whether that has added to the chunk.
  virtual Result<bool> end() { return false; }
};

Result<std::unique_ptr<Encoder>> make_encoder(sql::Format format, const std::shared_ptr<arrow::Schema>& schema);

}  // namespace carbon::engine
