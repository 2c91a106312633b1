#include "engine/results/writer.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/limits.h"
#include "engine/results/column_types.h"
#include "engine/results/encoder.h"
#include "engine/results/postgres_encoder.h"
#include "engine/results/value_checks.h"

namespace carbon::engine {
namespace {

constexpr std::size_t chunk_bytes = 2 * mib;

}  // namespace

ResultWriter::ResultWriter(const Channel& channel, const sql::Query& query)
    : channel_(channel), format_(query.format), for_postgres_(query.for_postgres), rows_left_(query.row_limit) {}

ResultWriter::~ResultWriter() = default;

void ResultWriter::set_parameters(const arrow::Schema& schema) { parameters_ = postgres_columns(schema); }

Result<void> ResultWriter::begin(const std::shared_ptr<arrow::Schema>& schema) {
  if (encoder_) return {};
  CARBON_ASSIGN(const json::Array columns, describe_columns(*schema));
  if (for_postgres_) {
    encoder_ = make_postgres_encoder(*schema);
    return channel_.send({{"columns", postgres_columns(*schema)}, {"parameters", parameters_}});
  }
  CARBON_ASSIGN(encoder_, make_encoder(format_, schema));
  return channel_.send({{"columns", columns}});
}

Result<void> ResultWriter::add(const arrow::RecordBatch& batch) {
  CARBON_TRY(begin(batch.schema()));
  const std::int64_t wanted = std::min(batch.num_rows(), rows_left_);
  truncated_ = truncated_ || wanted < batch.num_rows();
  rows_left_ -= wanted;
  const std::shared_ptr<arrow::RecordBatch> kept = batch.Slice(0, wanted);
  CARBON_TRY(check_text(*kept));
  if (!for_postgres_ && is_typed()) CARBON_TRY(check_ranges(*kept));
  for (std::int64_t done = 0; done < wanted;) {
    CARBON_ASSIGN(const std::int64_t taken, encoder_->add(*batch.Slice(done, wanted - done), chunk_bytes));
    done += taken;
    rows_in_chunk_ += taken;
    if (encoder_->bytes() >= chunk_bytes) CARBON_TRY(send_chunk());
  }
  return {};
}

Result<void> ResultWriter::send_chunk() {
  CARBON_ASSIGN(const std::string chunk, encoder_->take());
  has_sent_ = true;
  return channel_.send({{"rows", std::exchange(rows_in_chunk_, 0)}}, chunk);
}

Result<void> ResultWriter::finish() {
  CARBON_TRY(begin(std::make_shared<arrow::Schema>(arrow::FieldVector())));
  CARBON_ASSIGN(const bool has_more, encoder_->end());
  if (rows_in_chunk_ > 0 || !has_sent_ || has_more) CARBON_TRY(send_chunk());
  return channel_.send({{"truncated", truncated_}});
}

}  // namespace carbon::engine
