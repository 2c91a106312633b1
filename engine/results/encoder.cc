#include "engine/results/encoder.h"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "engine/results/arrow_result.h"
#include "engine/results/parquet_encoder.h"
#include "engine/results/value_text.h"

namespace carbon::engine {
namespace {

class TextEncoder : public Encoder {
 public:
  Result<std::int64_t> add(const arrow::RecordBatch& batch, std::size_t wanted_bytes) final {
    const arrow::ArrayVector& columns = batch.columns();
    std::int64_t row = 0;
    while (row < batch.num_rows() && (row == 0 || chunk.size() < wanted_bytes)) add_row(columns, row++);
    return row;
  }

  std::size_t bytes() const final { return chunk.size(); }

 protected:
  virtual void add_row(const arrow::ArrayVector& columns, std::int64_t row) = 0;

  /// Valid until the next call.
  std::string_view text_of(const arrow::Array& column, std::int64_t row) {
    cell_.clear();
    append_text(cell_, column, row);
    return cell_;
  }

  std::string chunk;

 private:
  std::string cell_;
};

class JsonEncoder final : public TextEncoder {
 public:
  Result<std::string> take() override {
    chunk += chunk.empty() ? "[]" : "]";
    return std::exchange(chunk, {});
  }

 private:
  void add_row(const arrow::ArrayVector& columns, std::int64_t row) override {
    chunk += chunk.empty() ? "[[" : ",[";
    for (const auto& column : columns) {
      if (&column != columns.data()) chunk += ',';
      if (column->IsNull(row)) {
        chunk += "null";
      } else {
        json::append_quoted(chunk, text_of(*column, row));
      }
    }
    chunk += ']';
  }
};

/// RFC 4180, with a header. Null is an empty field, and an empty text `""`.
class CsvEncoder final : public TextEncoder {
 public:
  CsvEncoder(const arrow::Schema& schema, bool for_spreadsheets) : for_spreadsheets_(for_spreadsheets) {
    for (const auto& field : schema.fields()) {
      if (!chunk.empty()) chunk += ',';
      add_field(field->name(), false);
    }
    if (!chunk.empty()) chunk += "\r\n";
  }

  Result<std::string> take() override { return std::exchange(chunk, {}); }

 private:
  void add_row(const arrow::ArrayVector& columns, std::int64_t row) override {
    for (const auto& column : columns) {
      if (&column != columns.data()) chunk += ',';
      const arrow::Type::type type = column->type_id();
      if (!column->IsNull(row)) add_field(text_of(*column, row), arrow::is_numeric(type) || arrow::is_decimal(type));
    }
    chunk += "\r\n";
  }

  /// A spreadsheet would run text that starts like a formula, so that gets an apostrophe in front.
  void add_field(std::string_view text, bool is_number) {
    const std::size_t start = text.find_first_not_of(' ');
    const bool formula = for_spreadsheets_ && !is_number && start != std::string_view::npos &&
                         std::string_view("=+-@\t\r\n").contains(text[start]);
    // Some spreadsheets split at semicolons or tabs.
    if (!formula && !text.empty() && text.find_first_of(",;\"\t\r\n") == std::string_view::npos) {
      chunk += text;
      return;
    }
    chunk += formula ? "\"'" : "\"";
    for (const char c : text) chunk.append(c == '"' ? 2 : 1, c);
    chunk += '"';
  }

  const bool for_spreadsheets_;
};

class ArrowEncoder final : public Encoder {
 public:
  explicit ArrowEncoder(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {}

  Result<std::int64_t> add(const arrow::RecordBatch& batch, std::size_t wanted_bytes) override {
    CARBON_TRY(start());
    const std::int64_t size = arrow::util::ReferencedBufferSize(batch).ValueOr(0);
    const std::int64_t pieces = 1 + (size / static_cast<std::int64_t>(wanted_bytes));
    const std::int64_t rows = std::max<std::int64_t>(1, batch.num_rows() / pieces);
    CARBON_TRY(from_arrow(writer_->WriteRecordBatch(*batch.Slice(0, rows))));
    return rows;
  }

  std::size_t bytes() const override { return writer_ ? static_cast<std::size_t>(sink_->Tell().ValueOr(0)) : 0; }

  Result<std::string> take() override {
    CARBON_TRY(start());
    CARBON_TRY(from_arrow(std::exchange(writer_, nullptr)->Close()));
    CARBON_ASSIGN(const auto buffer, from_arrow(sink_->Finish()));
    return buffer->ToString();
  }

 private:
  Result<void> start() {
    if (writer_) return {};
    CARBON_ASSIGN(sink_, from_arrow(arrow::io::BufferOutputStream::Create()));
    CARBON_ASSIGN(writer_, from_arrow(arrow::ipc::MakeStreamWriter(sink_, schema_)));
    return {};
  }

  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::io::BufferOutputStream> sink_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

Result<std::unique_ptr<Encoder>> make_encoder(sql::Format format, const std::shared_ptr<arrow::Schema>& schema) {
  if (format == sql::Format::arrow_stream) return std::make_unique<ArrowEncoder>(schema);
  if (format == sql::Format::parquet) return make_parquet_encoder(*schema);
  if (format != sql::Format::json_array) return std::make_unique<CsvEncoder>(*schema, format == sql::Format::csv);
  return std::make_unique<JsonEncoder>();
}

}  // namespace carbon::engine
