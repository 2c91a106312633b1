#include "engine/duckdb/write/write.h"

#include "base/text.h"
#include "engine/duckdb/raise.h"
#include "iceberg/write/partition.h"

namespace carbon::engine::duck {

Write::Write(std::shared_ptr<Source> of)
    : target(std::move(of)), settings(or_raise(iceberg::WriteSettings::of(*target->table.metadata))) {
  const iceberg::TableMetadata& table = *target->table.metadata;
  const std::string name = join(target->table.name, ".");
  if (!is_writable(target->whole, table.default_spec()))
    raise(bad_request("{} is partitioned by a transform that Carbon does not know, so it cannot be written", name));
  if (table.properties.contains("encryption.key-id"))
    raise(bad_request("{} is encrypted, and this engine has no key for it", name));
}

void Write::add(std::vector<iceberg::TableFile> files) {
  const std::scoped_lock lock(mutex_);
  change.added.append_range(std::views::as_rvalue(files));
}

std::size_t Write::remove(std::span<const std::pair<std::uint64_t, std::uint64_t>> rows, Removal how) {
  const std::scoped_lock lock(mutex_);
  std::size_t count = 0;
  for (const auto& [file, position] : rows) {
    Removed& in_file = removed[file];
    if (in_file.all.add(position)) {
      ++count;
      if (how == Removal::update) in_file.updated.add(position);
    } else if (how == Removal::update || in_file.updated.contains(position)) {
      raise(
          unprocessable("A row of {} matches more than one row of the statement's source, so what it should become is "
                        "not clear. Leave one source row for each",
                        join(target->table.name, ".")));
    }
  }
  return count;
}

}  // namespace carbon::engine::duck
