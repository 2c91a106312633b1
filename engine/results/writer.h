#pragma once

#include <memory>

#include "base/channel.h"
#include "sql/protocol.h"

namespace arrow {
class RecordBatch;
class Schema;
}  // namespace arrow

namespace carbon::engine {

class Encoder;

/// Cuts one statement's rows into chunks of its format, and sends each when it is full. So it holds one at most.
class ResultWriter {
 public:
  ResultWriter(const Channel& channel, const sql::Query& query);
  ~ResultWriter();

  /// Whether values keep their types, and are not written as text.
  bool is_typed() const { return for_postgres_ || sql::is_typed(format_); }
  bool is_for_postgres() const { return for_postgres_; }
  /// Before begin(), for PostgreSQL's protocol.
  void set_parameters(const arrow::Schema& schema);

  /// Later calls do nothing. With none, the result has no columns. For JSON and CSV, a batch may hold values of any of
  /// these types as their text.
  Result<void> begin(const std::shared_ptr<arrow::Schema>& schema);
  /// Fails with unprocessable for a value that the format cannot hold.
  Result<void> add(const arrow::RecordBatch& batch);
  /// Once rows have been dropped for the limit, no more are wanted.
  bool is_truncated() const { return truncated_; }
  /// Sends a note, or how far the statement is. Not while another call is under way.
  Result<void> tell(const json::Object& news) const { return channel_.send(news); }
  Result<void> finish();

 private:
  Result<void> send_chunk();

  const Channel& channel_;
  const sql::Format format_;
  const bool for_postgres_;
  json::Array parameters_;
  std::int64_t rows_left_;
  std::unique_ptr<Encoder> encoder_;
  std::int64_t rows_in_chunk_ = 0;
  bool has_sent_ = false;
  bool truncated_ = false;
};

}  // namespace carbon::engine
