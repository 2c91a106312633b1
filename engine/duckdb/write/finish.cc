#include "engine/duckdb/write/finish.h"

#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/main/client_context.hpp>

#include "base/ids.h"
#include "base/text.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/columns.h"
#include "engine/duckdb/write/copy.h"
#include "engine/duckdb/write/file_writer.h"
#include "iceberg/write/puffin.h"

namespace carbon::engine::duck {
namespace {

using iceberg::TaskPtr;

constexpr std::size_t max_puffin_bytes = 32 * mib;

/// Each data file gets a delete file of its own, with its partition and under its spec.
void write_position_deletes(duckdb::ClientContext& context, Write& write, const Remains& remains) {
  FileWriter::Kind kind{.content = iceberg::Content::position_deletes, .fields = position_delete_fields()};
  for (const iceberg::Field& field : kind.fields) kind.metrics[field.id] = {.type = field.type};
  FileWriter files(context, write, std::move(kind));
  for (const auto& [task, deleted] : remains) {
    const iceberg::ContentFile& data = task->data.file;
    const FileWriter::Place place{task->data.spec_id, std::string(data.part(iceberg::ContentFile::Part::partition)),
                                  std::string(data.path())};
    RowGroup group;
    std::vector<std::int64_t> positions;
    const auto add_positions = [&] {
      if (!group) group = files.new_group();
      duckdb::DataChunk rows;
      rows.InitializeEmpty(group->Types());
      rows.data[0].Reference(duckdb::Value(place.referenced_file), duckdb::count_t(positions.size()));
      rows.data[1].Reference(
          duckdb::Vector(duckdb::LogicalType::BIGINT, duckdb::data_ptr_cast(positions.data()), positions.size()));
      rows.SetChildCardinality(positions.size());
      group->Append(rows);
      positions.clear();
    };
    deleted.for_each(0, UINT64_MAX, [&](std::uint64_t position) {
      if (positions.size() == STANDARD_VECTOR_SIZE) add_positions();
      if (group && files.is_full(*group)) files.add(place, std::move(group));
      positions.push_back(static_cast<std::int64_t>(position));
    });
    add_positions();
    files.add(place, std::move(group));
  }
  write.add(files.finish());
}

void write_vectors(Write& write, const Remains& remains) {
  for (auto next = remains.begin(); next != remains.end();) {
    const std::string path = concat(write.settings.data_folder, "/", Uuid::random().text(), "-deletes.puffin");
    iceberg::PuffinWriter puffin(path);
    for (; next != remains.end() && puffin.size() < max_puffin_bytes; ++next)
      puffin.add(next->first->data, next->second);
    auto [bytes, vectors] = std::move(puffin).finish();
    or_raise(write.target->table.files->put(path, bytes));
    write.add(std::move(vectors));
  }
}

/// Each data file that has lost a row goes if none is left or if it is to be copied. Its own delete files go in any
/// case, since the new one takes their place.
Remains take_removals(duckdb::ClientContext& context, Write& write, bool copies) {
  Remains remains;
  for (auto& [number, removed] : write.removed) {
    const TaskPtr task = write.target->opened(number);
    const iceberg::ContentFile& data = task->data.file;
    removed.all.add(write.target->deletes.positions_in(context, *task));
    for (const iceberg::ContentFile* deletes : task->own_deletes()) write.change.removed.insert(deletes->identity());
    std::int64_t deleted = 0;
    if (data.record_count > 0 && std::cmp_greater_equal(removed.all.size(), data.record_count))
      removed.all.for_each(0, static_cast<std::uint64_t>(data.record_count), [&](std::uint64_t) { ++deleted; });
    const bool is_empty = deleted > 0 && deleted == data.record_count;
    if (copies || is_empty) write.change.removed.insert(data.identity());
    if (!is_empty) remains.emplace_back(task, std::move(removed.all));
  }
  return remains;
}

Result<void> store_removals(Connection& connection, Statement& statement, bool copies) {
  Write& write = *statement.write;
  Remains remains;
  try {
    statement.context.RunFunctionInTransaction([&] {
      remains = take_removals(statement.context, write, copies);
      if (copies || remains.empty()) return;
      write.target->table.metadata->format_version >= 3 ? write_vectors(write, remains)
                                                        : write_position_deletes(statement.context, write, remains);
    });
  } catch (const duckdb::Exception& exception) {
    return unprocessable("{}", exception.what());
  }
  return copies && !remains.empty() ? copy_remains(connection, statement, std::move(remains)) : Result<void>();
}

}  // namespace

Result<void> finish_write(Connection& connection, Statement& statement) {
  Write& write = *statement.write;
  Source& target = *write.target;
  lake::Transaction& transaction = statement.transaction;
  if (statement.replaced != nullptr) {
    CARBON_TRY(transaction.alter(*statement.replaced, statement.replacement));
    write.change.replaces = iceberg::FileChange::Replaces::afresh;
  }
  if (!statement.command.empty()) {
    CARBON_ASSIGN(const auto settings, iceberg::RemovalSettings::of(*target.table.metadata, statement.command));
    iceberg::ReadSet read = target.read_set();
    if (!settings.is_serializable) {
      read.filter = iceberg::Expression::constant(false);
      read.files.clear();
      for (const std::uint64_t number : std::views::keys(write.removed))
        read.files.emplace(target.opened(number)->data.file.path());
    }
    transaction.note_read(target.table, std::move(read));
    if (!write.removed.empty()) CARBON_TRY(store_removals(connection, statement, settings.copies_on_write));
  }
  return transaction.change(target.table, std::move(write.change));
}

}  // namespace carbon::engine::duck
