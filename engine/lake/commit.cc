#include "engine/lake/commit.h"

#include <deque>
#include <future>
#include <thread>

#include "base/clock.h"
#include "base/ids.h"
#include "iceberg/commit_request.h"

namespace carbon::engine::lake {
namespace {

/// Stores a few files at a time.
class Puts {
 public:
  explicit Puts(TableFiles& files) : files_(files) {}

  Result<void> add(const std::string& path, std::string bytes) {
    pending_.push_back(
        std::async(std::launch::async, [this, path, all = std::move(bytes)] { return files_.put(path, all); }));
    return wait_until_left(8);
  }

  Result<void> wait_until_left(std::size_t count) {
    for (; pending_.size() > count; pending_.pop_front()) CARBON_TRY(pending_.front().get());
    return {};
  }

 private:
  TableFiles& files_;
  std::deque<std::future<Result<void>>> pending_;
};

Result<void> send(CatalogClient& catalog, const Table& table, const iceberg::TableCommit& commit) {
  Result<void> sent =
      catalog.commit(table.name, table.is_staged ? iceberg::commit_of_staged(*table.metadata, commit.updates) : commit);
  if (sent || failed_with(sent, ErrorKind::outcome_unknown)) table.files->keep_written();
  if (table.is_staged && failed_with(sent, ErrorKind::commit_failed)) sent.error().kind = ErrorKind::already_exists;
  return sent;
}

Result<std::shared_ptr<const iceberg::TableMetadata>> load_again(CatalogClient& catalog, const Table& table) {
  CARBON_ASSIGN(const Objects objects, catalog.resolve({{table.name, History::no}}));
  const Table* now = std::get_if<Table>(&objects.at(table.name));
  if (now == nullptr || now->metadata->uuid != table.metadata->uuid)
    return commit_failed("the table has been replaced");
  return now->metadata;
}

bool is_alike(const iceberg::TableMetadata& a, const iceberg::TableMetadata& b) {
  return a.format_version == b.format_version && a.current_schema_id == b.current_schema_id;
}

}  // namespace

void back_off(int tries) {
  const std::uint64_t longest_us = 1000U << static_cast<unsigned>(std::min(tries, 8));
  std::this_thread::sleep_for(std::chrono::microseconds(Uuid::random().low % longest_us));
}

Result<void> commit_change(CatalogClient& catalog, const Table& table, iceberg::FileChange change,
                           const std::optional<iceberg::ReadSet>& read) {
  if (change.added.empty() && change.removed.empty() && !change.keeps_rows)
    return table.is_staged ? send(catalog, table, {}) : Result<void>();
  Puts puts(*table.files);
  iceberg::SnapshotWriter writer(std::move(change), std::bind_front(&Puts::add, &puts));
  iceberg::Manifests manifests = table.files->manifests();
  std::shared_ptr<const iceberg::TableMetadata> base = table.metadata;
  for (int tries = 1;; ++tries) {
    CARBON_ASSIGN(const iceberg::TableCommit commit, writer.commit_to(*base, manifests, system_clock().now_ms()));
    CARBON_TRY(puts.wait_until_left(0));
    Result<void> sent = send(catalog, table, commit);
    // A snapshot of an older format version is refused as a bad one.
    if (!failed_with(sent, ErrorKind::commit_failed) && (table.is_staged || !failed_with(sent, ErrorKind::bad_request)))
      return sent;
    back_off(tries);
    CARBON_ASSIGN(const auto next, load_again(catalog, table));
    // A catalog that keeps no idempotency keys refuses the repetition of a commit that has landed.
    if (next->find_snapshot(writer.snapshot_id()) != nullptr) {
      table.files->keep_written();
      return {};
    }
    if (!is_alike(*next, *base)) return commit_failed("another commit has changed its columns or its format");
    if (failed_with(sent, ErrorKind::bad_request)) return sent;
    table.files->discard(writer.files_of_attempt());
    if (read) CARBON_TRY(check_no_conflict(*next, base->current_snapshot(), *read, manifests));
    base = next;
  }
}

}  // namespace carbon::engine::lake
