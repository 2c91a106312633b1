#include "engine/duckdb/write/file_writer.h"

#include <duckdb/storage/buffer_manager.hpp>

#include <thread>

#include "base/ids.h"
#include "base/text.h"
#include "engine/duckdb/types.h"
#include "engine/duckdb/write/measure.h"
#include "iceberg/avro/decoder.h"
#include "iceberg/scan/duckdb_quirks.h"

namespace carbon::engine::duck {
namespace {

/// DuckDB reads a file in parallel by its row groups, and writes its own in this size.
constexpr duckdb::idx_t max_group_rows = 122'880;

bool has_field(std::span<const iceberg::Field> fields, const std::function<bool(const iceberg::Field&)>& is_it) {
  return std::ranges::any_of(fields,
                             [&](const auto& field) { return is_it(field) || has_field(field.type.fields, is_it); });
}

/// DuckDB has no type that it would store as a `fixed`. And it stores every nested field as optional, which PyIceberg
/// cannot read where a list or a map has a null struct with a required field.
bool needs_arrow(std::span<const iceberg::Field> fields) {
  using enum iceberg::TypeKind;
  const auto is_optional_with_required = [](const iceberg::Field& field) {
    return field.type.kind == structure && !field.required && has_field(field.type.fields, &iceberg::Field::required);
  };
  const auto holds_such = [&](const iceberg::Field& field) {
    return (field.type.kind == list || field.type.kind == map) &&
           has_field(field.type.fields, is_optional_with_required);
  };
  const auto only_duckdb_writes = [](const iceberg::Field& field) {
    return field.type.kind == variant || field.type.kind == geometry || field.type.kind == geography;
  };
  return has_fixed(fields) || (has_field(fields, holds_such) && !has_field(fields, only_duckdb_writes));
}

}  // namespace

struct FileWriter::File {
  const Place place;
  const std::string path;
  const std::unique_ptr<ParquetFile> parquet;

  // Of the groups that have been handed in.
  std::int64_t rows = 0;
  std::int64_t raw_bytes = 0;
  // Of those that are in the file.
  std::atomic<double> bytes_per_row = 0;
  std::int64_t stored_rows = 0;
  std::string split_offsets;
  iceberg::FileMetrics metrics;
};

FileWriter::FileWriter(duckdb::ClientContext& context, const Write& write, Kind kind)
    : context_(context),
      write_(write),
      kind_(std::move(kind)),
      open_((needs_arrow(kind_.fields) ? arrow_parquet : duckdb_parquet)(context, write, kind_.fields)),
      max_held_bytes_(duckdb::BufferManager::GetBufferManager(context).GetMaxMemory() / 8) {}

RowGroup FileWriter::new_group() const {
  duckdb::vector<duckdb::LogicalType> types;
  for (const iceberg::Field& field : kind_.fields) types.push_back(duckdb_type(field.type));
  return duckdb::make_uniq<duckdb::ColumnDataCollection>(context_, std::move(types));
}

bool FileWriter::is_full(const duckdb::ColumnDataCollection& group) const {
  const auto most =
      static_cast<std::size_t>(std::min(write_.settings.row_group_bytes, write_.settings.target_file_bytes));
  return group.Count() >= max_group_rows || group.SizeInBytes() >= std::min(most, max_held_bytes_ / 2);
}

bool FileWriter::has_reached_target(File& file) const {
  if (kind_.content != iceberg::Content::data || file.raw_bytes < write_.settings.target_file_bytes) return false;
  if (file.bytes_per_row == 0) last_of_file_.get();
  return file.bytes_per_row * static_cast<double>(file.rows) >= static_cast<double>(write_.settings.target_file_bytes);
}

void FileWriter::wait_until(std::size_t jobs, std::size_t held_bytes) {
  for (; jobs_.size() > jobs || held_bytes_ > held_bytes; jobs_.pop_front()) {
    jobs_.front().done.get();
    held_bytes_ -= jobs_.front().held_bytes;
  }
}

void FileWriter::start(std::size_t held_bytes, std::move_only_function<void(const std::shared_future<void>&)> work) {
  // The job lets go of all that it holds as it ends, so that a file's jobs form no chain.
  last_of_file_ = std::async(std::launch::async, [own = std::move(work), previous = last_of_file_] mutable {
    std::exchange(own, nullptr)(std::exchange(previous, {}));
  });
  jobs_.emplace_back(last_of_file_, held_bytes);
  held_bytes_ += held_bytes;
  wait_until(std::max(16U, 2 * std::thread::hardware_concurrency()), max_held_bytes_);
}

void FileWriter::add(const Place& place, RowGroup group) {
  const std::scoped_lock lock(mutex_);
  if (file_ && (file_->place != place || has_reached_target(*file_))) end_file();
  if (!file_) {
    const std::string path = concat(write_.settings.data_folder, "/", Uuid::random().text(),
                                    kind_.content == iceberg::Content::data ? "" : "-deletes", ".parquet");
    file_ = std::make_shared<File>(place, path, open_(path));
  }
  const auto count = static_cast<std::int64_t>(group->Count());
  file_->rows += count;
  file_->raw_bytes += static_cast<std::int64_t>(group->SizeInBytes());
  const std::size_t bytes = group->AllocationSize();
  start(bytes, [this, file = file_, count, rows = std::move(group)](const std::shared_future<void>& previous) mutable {
    iceberg::FileMetrics metrics;
    for (duckdb::DataChunk& chunk : rows->Chunks()) measure(chunk, kind_.fields, metrics);
    auto append = file->parquet->encode(std::move(rows));
    if (previous.valid()) previous.get();
    iceberg::avro::append_long(file->split_offsets, file->parquet->size_bytes());
    append();
    for (const auto& [id, column] : metrics) file->metrics[id].add(column);
    file->stored_rows += count;
    file->bytes_per_row = static_cast<double>(file->parquet->size_bytes()) / static_cast<double>(file->stored_rows);
  });
}

void FileWriter::end_file() {
  iceberg::TableFile& entry = written_.emplace_back();
  start(0, [this, file = std::move(file_), &entry](const std::shared_future<void>& previous) {
    using enum iceberg::ContentFile::Part;
    previous.get();
    entry.spec_id = file->place.spec_id;
    entry.file.content = kind_.content;
    entry.file.record_count = file->rows;
    entry.file.size_bytes = file->parquet->finish(file->metrics);
    entry.file.sort_order_id = kind_.sort_order_id;
    iceberg::ContentFile::Parts parts;
    parts[std::to_underlying(path)] = file->path;
    parts[std::to_underlying(format)] = "PARQUET";
    parts[std::to_underlying(partition)] = file->place.partition;
    parts[std::to_underlying(referenced_file)] = file->place.referenced_file;
    parts[std::to_underlying(split_offsets)] = file->split_offsets;
    set_metrics(parts, file->metrics, kind_.metrics);
    entry.file.pack(parts);
  });
  last_of_file_ = {};
}

std::vector<iceberg::TableFile> FileWriter::finish() {
  const std::scoped_lock lock(mutex_);
  if (file_) end_file();
  wait_until(0, 0);
  return std::ranges::to<std::vector>(std::views::as_rvalue(written_));
}

}  // namespace carbon::engine::duck
