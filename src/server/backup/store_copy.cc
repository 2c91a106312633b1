#include "server/backup/store_copy.h"

#include "base/progress.h"

namespace carbon::server {

Result<storage::StoredFile> StoreCopy::open(std::string_view key) const {
  const Result<storage::ObjectKey> parsed = storage::ObjectKey::parse(key);
  if (!parsed || parsed->is_marker()) return not_found("No file can have the key {}", key);
  // In this order, since a file is retained before it is removed.
  Result<storage::StoredFile> file = objects_.open(*parsed);
  if (failed_with(file, ErrorKind::not_found)) return retained_.open(*parsed);
  return file;
}

Result<void> StoreCopy::add(std::string_view key) {
  decltype(added_)::value_type digest{};
  crypto::sha256(key).copy(digest.data(), digest.size());
  if (added_.contains(digest)) return {};
  CARBON_ASSIGN(const storage::StoredFile file, open(key));
  CARBON_TRY(archive_.add(Record::Type::file, key));
  const Result<void> copied =
      file.scan([&](std::string_view piece) { return archive_.add(Record::Type::bytes, piece); });
  // Whatever the cause, a part of a file must not pass for a file that is not there.
  if (!copied) return unavailable("{}", copied.error().message);
  added_.insert(digest);
  show_progress(fmt::format("{} files", count()));
  return {};
}

Result<void> StoreCopy::add_the_rest() {
  for (storage::ListQuery query;;) {
    CARBON_ASSIGN(const storage::ListPage page, objects_.list(query));
    for (const storage::ListedObject& object : page.objects) {
      const Result<void> added = add(object.key);
      if (!failed_with(added, ErrorKind::not_found)) CARBON_TRY(added);
    }
    if (!page.truncated) return {};
    query.after = page.last;
  }
}

}  // namespace carbon::server
