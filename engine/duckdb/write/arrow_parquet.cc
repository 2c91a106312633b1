#include "engine/duckdb/write/parquet_file.h"
// After it:
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <arrow/extension/uuid.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/main/client_context.hpp>
#include <parquet/arrow/writer.h>

#include <ranges>

#include "engine/duckdb/raise.h"
#include "engine/duckdb/types.h"
#include "engine/results/arrow_result.h"

namespace carbon::engine::duck {
namespace {

using iceberg::Field;
using iceberg::TypeKind;

arrow::FieldVector arrow_fields(std::span<const Field> fields);

std::shared_ptr<arrow::DataType> arrow_type(const Field& field) {
  const iceberg::Type& type = field.type;
  const arrow::FieldVector inner = arrow_fields(type.fields);
  switch (type.kind) {
    case TypeKind::boolean: return arrow::boolean();
    case TypeKind::int32: return arrow::int32();
    case TypeKind::int64: return arrow::int64();
    case TypeKind::float32: return arrow::float32();
    case TypeKind::float64: return arrow::float64();
    case TypeKind::decimal: return arrow::decimal128(type.precision, type.scale);
    case TypeKind::date: return arrow::date32();
    case TypeKind::time: return arrow::time64(arrow::TimeUnit::MICRO);
    case TypeKind::timestamp: return arrow::timestamp(arrow::TimeUnit::MICRO);
    case TypeKind::timestamptz: return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case TypeKind::timestamp_ns: return arrow::timestamp(arrow::TimeUnit::NANO);
    case TypeKind::timestamptz_ns: return arrow::timestamp(arrow::TimeUnit::NANO, "UTC");
    case TypeKind::string: return arrow::utf8();
    case TypeKind::uuid: return arrow::extension::uuid();
    case TypeKind::fixed: return arrow::fixed_size_binary(type.length);
    case TypeKind::binary: return arrow::binary();
    case TypeKind::unknown: return arrow::null();
    case TypeKind::structure: return arrow::struct_(inner);
    case TypeKind::list: return arrow::list(inner[0]);
    case TypeKind::map: return std::make_shared<arrow::MapType>(inner[0], inner[1]);
    default:
      raise(bad_request("This engine cannot write {}, a {}, to a table that also has a column of the type fixed",
                        field.name, name_of(type)));
  }
}

arrow::FieldVector arrow_fields(std::span<const Field> fields) {
  arrow::FieldVector all;
  for (const Field& field : fields) {
    all.push_back(arrow::field(field.name, arrow_type(field), !field.required,
                               arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(field.id)})));
  }
  return all;
}

/// The same values under the wanted type. Only UUIDs and fixed values, which come as bytes, need another layout.
std::shared_ptr<arrow::ArrayData> retyped(const std::shared_ptr<arrow::ArrayData>& given,
                                          const std::shared_ptr<arrow::DataType>& wanted) {
  std::shared_ptr<arrow::ArrayData> data = given;
  if (wanted->id() == arrow::Type::EXTENSION || wanted->id() == arrow::Type::FIXED_SIZE_BINARY)
    data = or_raise(from_arrow(arrow::compute::Cast(given, arrow::fixed_size_binary(wanted->byte_width())))).array();
  data = data->Copy();
  data->type = wanted;
  for (const auto& [child, field] : std::views::zip(data->child_data, wanted->fields())) {
    child = retyped(child, field->type());
    if (field->nullable()) continue;
    // Its only nulls are below a null parent, where Arrow wants none.
    child->buffers[0] = nullptr;
    child->null_count = 0;
  }
  return data;
}

// NOLINTNEXTLINE(misc-multiple-inheritance): the two bases are those of Arrow's class
class UploadStream final : public arrow::io::OutputStream {
 public:
  UploadStream(lake::TableFiles& files, const std::string& path) : upload(files, path) {}

  using OutputStream::Write;
  /// Arrow would pass on only the words of a failure.
  arrow::Status Write(const void* data, std::int64_t bytes) override {
    if (outcome) outcome = upload.append({static_cast<const char*>(data), static_cast<std::size_t>(bytes)});
    size_bytes += bytes;
    return {};
  }
  arrow::Result<std::int64_t> Tell() const override { return size_bytes; }
  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }

  lake::TableFiles::Upload upload;
  Result<void> outcome;
  std::int64_t size_bytes = 0;
};

std::shared_ptr<parquet::WriterProperties> properties_of(const iceberg::WriteSettings& settings) {
  parquet::WriterProperties::Builder properties;
  const std::string codec = settings.codec == "lz4" ? "lz4_raw" : settings.codec;
  properties.compression(or_raise(from_arrow(arrow::util::Codec::GetCompressionType(codec))));
  if (settings.zstd_level) properties.compression_level(*settings.zstd_level);
  return properties.enable_store_decimal_as_integer()->build();
}

class ArrowFile final : public ParquetFile {
 public:
  ArrowFile(duckdb::ClientContext& context, const Write& write, std::shared_ptr<arrow::Schema> schema,
            const std::string& path)
      : context_(context),
        schema_(std::move(schema)),
        stream_(std::make_shared<UploadStream>(*write.target->table.files, path)),
        writer_(or_raise(from_arrow(parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(), stream_,
                                                                     properties_of(write.settings))))) {}

  std::move_only_function<void()> encode(RowGroup rows) override {
    arrow::RecordBatchVector batches;
    for (duckdb::DataChunk& chunk : rows->Chunks()) batches.push_back(batch_of(chunk));
    return [this, table = or_raise(from_arrow(arrow::Table::FromRecordBatches(schema_, batches)))] {
      or_raise(from_arrow(writer_->WriteTable(*table, table->num_rows())));
      or_raise(stream_->outcome);
    };
  }

  std::int64_t size_bytes() override { return stream_->size_bytes; }

  std::int64_t finish(iceberg::FileMetrics&) override {
    or_raise(from_arrow(writer_->Close()));
    or_raise(stream_->outcome.and_then([&] { return stream_->upload.finish(); }));
    return stream_->size_bytes;
  }

 private:
  std::shared_ptr<arrow::RecordBatch> batch_of(duckdb::DataChunk& rows) const {
    duckdb::vector<duckdb::LogicalType> types;
    for (const duckdb::Vector& column : rows.data) {
      types.push_back(duckdb::TypeVisitor::VisitReplace(column.GetType(), [](const duckdb::LogicalType& type) {
        return type.id() == duckdb::LogicalTypeId::UUID ? duckdb::LogicalType(duckdb::LogicalType::BLOB) : type;
      }));
    }
    duckdb::DataChunk plain;
    plain.Initialize(context_, types);
    for (const auto& [from, to] : std::views::zip(rows.data, plain.data))
      duckdb::VectorOperations::Cast(context_, from, to, rows.size());
    plain.SetChildCardinality(rows.size());
    duckdb::ClientProperties properties = context_.GetClientProperties();
    ArrowSchema described{};
    const auto names = std::ranges::to<duckdb::vector<std::string>>(schema_->field_names());
    duckdb::ArrowConverter::ToArrowSchema(&described, types, names, properties);
    ArrowArray array{};
    duckdb::ArrowConverter::ToArrowArray(plain, &array, properties, {});
    const auto given = or_raise(from_arrow(arrow::ImportRecordBatch(&array, &described)));
    arrow::ArrayDataVector columns;
    for (const auto& [column, field] : std::views::zip(given->column_data(), schema_->fields()))
      columns.push_back(retyped(column, field->type()));
    return arrow::RecordBatch::Make(schema_, given->num_rows(), columns);
  }

  duckdb::ClientContext& context_;
  const std::shared_ptr<arrow::Schema> schema_;
  const std::shared_ptr<UploadStream> stream_;
  const std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

OpenParquet arrow_parquet(duckdb::ClientContext& context, const Write& write, std::span<const Field> fields) {
  return [&context, &write, schema = arrow::schema(arrow_fields(fields))](const std::string& path) {
    return std::make_unique<ArrowFile>(context, write, schema, path);
  };
}

}  // namespace carbon::engine::duck
