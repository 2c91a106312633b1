#include "engine/duckdb/scan/deletes.h"

#include "engine/duckdb/fields.h"
// After it:
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/function/create_sort_key.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include "base/text.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/columns.h"
#include "engine/duckdb/scan/scan.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {
namespace {

using iceberg::Positions;
using Part = iceberg::ContentFile::Part;

/// What an entry of the map takes beside its key's text.
constexpr std::size_t bytes_per_key = 80;

/// Equal rows get equal bytes, and null equals null.
void for_each_key(duckdb::DataChunk& keys, const auto& visit) {
  const duckdb::vector<duckdb::OrderModifiers> orders(
      keys.ColumnCount(), {duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST});
  duckdb::Vector encoded(duckdb::LogicalType::BLOB);
  duckdb::CreateSortKeyHelpers::CreateSortKey(keys, orders, encoded);
  duckdb::UnifiedVectorFormat all;
  encoded.ToUnifiedFormat(all);
  for (duckdb::idx_t row = 0; row < keys.size(); ++row)
    visit(row, all.GetData<duckdb::string_t>()[all.sel->get_index(row)].GetString());
}

Positions read_vector(lake::TableFiles& files, const iceberg::ContentFile& vector) {
  const std::string path(vector.path());
  const std::int64_t offset = vector.content_offset.value();
  const std::int64_t size = vector.content_size.value();
  if (offset < 0 || size < 0 || size > INT32_MAX)
    raise(unprocessable("A deletion vector lies outside {}", printable(path)));
  std::string blob(static_cast<std::size_t>(size), '\0');
  or_raise(files.read(path, static_cast<std::uint64_t>(offset), blob));
  Result<Positions> positions = Positions::of_vector(blob);
  if (!positions) raise(unprocessable("{} cannot be read: {}", printable(path), positions.error().message));
  return *std::move(positions);
}

std::map<std::string, Positions, std::less<>> read_positions(duckdb::ClientContext& context, const Source& source,
                                                             const iceberg::TableFile& deletes) {
  std::map<std::string, Positions, std::less<>> by_path;
  read_file(context, source, deletes, position_delete_fields(), [&](duckdb::DataChunk& rows) {
    const auto paths = rows.data[0].Values<duckdb::string_t>();
    const auto positions = rows.data[1].Values<std::int64_t>();
    auto last = by_path.end();
    for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
      if (!paths[row].IsValid() || !positions[row].IsValid())
        raise(unprocessable("{} cannot be read: a position delete has a null", printable(deletes.file.path())));
      const duckdb::string_t text = paths[row].GetValue();
      const std::string_view path(text.GetData(), text.GetSize());
      if (last == by_path.end() || last->first != path) last = by_path.try_emplace(std::string(path)).first;
      if (const std::int64_t position = positions[row].GetValue(); position >= 0)
        last->second.add(static_cast<std::uint64_t>(position));
    }
  });
  return by_path;
}

}  // namespace

DeletedValues::~DeletedValues() { memory_.FreeReservedMemory(reserved_bytes_); }

void DeletedValues::read(duckdb::ClientContext& context, Source& source, const iceberg::TableFile& deletes) {
  const std::unique_lock lock(mutex_);
  if (files_.contains(deletes.file.path())) return;
  std::vector<iceberg::Field> fields;
  add_columns_for(fields, field_ids, source);
  duckdb::vector<ExpressionPtr> expressions;
  for (const std::int32_t id : field_ids) {
    const FieldPath path = path_to(fields, id).value();
    const duckdb::idx_t column = path.places.front();
    auto whole = duckdb::make_uniq<duckdb::BoundReferenceExpression>(duckdb_type(fields[column].type), column);
    expressions.push_back(field_of(context, std::move(whole), path));
  }
  read_file(context, source, deletes, fields, [&](duckdb::DataChunk& rows) {
    std::size_t bytes = 0;
    for_each_key(*evaluated(context, expressions, rows), [&](duckdb::idx_t, std::string key) {
      const auto [entry, is_new] = last_deleted_.try_emplace(std::move(key));
      entry->second = std::max(entry->second, deletes.file.sequence_number.value());
      if (is_new) bytes += bytes_per_key + entry->first.size();
    });
    memory_.ReserveMemory(bytes);
    reserved_bytes_ += bytes;
  });
  files_.emplace(deletes.file.path());
}

std::size_t DeletedValues::select_live(duckdb::DataChunk& keys, std::int64_t sequence_number,
                                       duckdb::SelectionVector& live) const {
  const std::shared_lock lock(mutex_);
  std::size_t count = 0;
  for_each_key(keys, [&](duckdb::idx_t row, const std::string& key) {
    const auto found = last_deleted_.find(key);
    if (found == last_deleted_.end() || found->second <= sequence_number) live.set_index(count++, row);
  });
  return count;
}

void Deletes::add_from_file(duckdb::ClientContext& context, const iceberg::TableFile& deletes,
                            std::string_view data_path, Positions& all) {
  PositionFile own;
  std::unique_lock finding(mutex_);
  PositionFile& file = deletes.file.only_target().empty() ? shared_files_[std::string(deletes.file.path())] : own;
  finding.unlock();
  const std::scoped_lock reading(file.mutex);
  if (!file.by_path) file.by_path = read_positions(context, source_, deletes);
  if (const auto found = file.by_path->find(data_path); found != file.by_path->end()) all.add(found->second);
}

Positions Deletes::positions_in(duckdb::ClientContext& context, const iceberg::Task& task) {
  Positions all;
  const std::string_view path = task.data.file.path();
  for (const auto& deletes : task.deletes) {
    if (deletes->file.is_deletion_vector()) {
      all.add(read_vector(*source_.table.files, deletes->file));
    } else if (deletes->file.content == iceberg::Content::position_deletes) {
      add_from_file(context, *deletes, path, all);
    }
  }
  if (const auto found = removed.find(path); found != removed.end()) all.add(found->second);
  return all;
}

std::set<const DeletedValues*> Deletes::values_in(duckdb::ClientContext& context, const iceberg::Task& task) {
  std::set<const DeletedValues*> all;
  for (const auto& deletes : task.deletes) {
    const iceberg::ContentFile& file = deletes->file;
    if (file.content != iceberg::Content::equality_deletes) continue;
    std::unique_lock lock(mutex_);
    DeletedValues& values =
        values_
            .try_emplace(
                {deletes->spec_id, std::string(file.part(Part::partition)), std::string(file.part(Part::equality_ids))},
                std::ranges::to<std::vector<std::int32_t>>(file.numbers(Part::equality_ids)),
                duckdb::BufferManager::GetBufferManager(context))
            .first->second;
    lock.unlock();
    values.read(context, source_, *deletes);
    all.insert(&values);
  }
  return all;
}

}  // namespace carbon::engine::duck
