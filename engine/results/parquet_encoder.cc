#include "engine/results/parquet_encoder.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include "engine/results/arrow_result.h"

namespace carbon::engine {
namespace {

/// Of the values, before they are encoded. A chunk has whole row groups.
constexpr std::int64_t result_row_group_bytes = 16 * mib;

/// Counts on when its bytes are taken, since the footer has the offsets of all.
// NOLINTNEXTLINE(misc-multiple-inheritance): it is Arrow's class that has two bases
class TakenBytes final : public arrow::io::OutputStream {
 public:
  std::string bytes;

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    bytes.append(static_cast<const char*>(data), static_cast<std::size_t>(size));
    written_ += size;
    return {};
  }
  arrow::Result<std::int64_t> Tell() const override { return written_; }
  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }

 private:
  std::int64_t written_ = 0;
};

class ParquetEncoder final : public Encoder {
 public:
  Result<void> open(const arrow::Schema& schema) {
    const auto properties = parquet::WriterProperties::Builder()
                                .compression(parquet::Compression::ZSTD)
                                ->max_row_group_length(INT64_MAX)
                                ->build();
    auto opened = parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(), sink_, properties);
    if (!opened.ok())
      return bad_request("Parquet cannot hold a column of the result, so cast that: {}", opened.status().message());
    writer_ = std::move(opened).ValueUnsafe();
    return {};
  }

  Result<std::int64_t> add(const arrow::RecordBatch& batch, std::size_t) override {
    const std::int64_t size = arrow::util::ReferencedBufferSize(batch).ValueOr(0);
    const std::int64_t rows = std::max<std::int64_t>(1, batch.num_rows() / (1 + (size / result_row_group_bytes)));
    if (buffered_bytes_ >= result_row_group_bytes) {
      CARBON_TRY(from_arrow(writer_->NewBufferedRowGroup()));
      buffered_bytes_ = 0;
    }
    buffered_bytes_ += size * rows / batch.num_rows();
    CARBON_TRY(from_arrow(writer_->WriteRecordBatch(*batch.Slice(0, rows))));
    return rows;
  }

  std::size_t bytes() const override { return sink_->bytes.size(); }
  Result<std::string> take() override { return std::exchange(sink_->bytes, {}); }
  Result<bool> end() override {
    return from_arrow(writer_->Close()).transform([] { return true; });
  }

 private:
  const std::shared_ptr<TakenBytes> sink_ = std::make_shared<TakenBytes>();
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  std::int64_t buffered_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<Encoder>> make_parquet_encoder(const arrow::Schema& schema) {
  if (!schema.HasDistinctFieldNames())
    return bad_request("Parquet needs a name of its own for each column; give them aliases");
  auto encoder = std::make_unique<ParquetEncoder>();
  CARBON_TRY(encoder->open(schema));
  return encoder;
}

}  // namespace carbon::engine
