#include "storage/listing.h"

#include <algorithm>

#include "storage/object_key.h"

namespace carbon::storage {
namespace {

namespace fs = std::filesystem;

/// A depth-first walk. Sorting a folder's name with its final slash makes that the byte order of whole keys.
class Walk {
 public:
  Walk(const fs::path& root, const ListQuery& query) : root_(root), query_(query), page_{.last = query.after} {}

  Result<void> visit(const std::string& folder) {
    std::vector<std::string> keys;
    CARBON_ASSIGN(const bool empty, gather(root_ / path_of_key(folder), folder, keys));
    if (empty && !folder.empty() && folder.starts_with(query_.prefix) && folder > page_.last) return add_object(folder);

    // A heap, since a page may need only the first few of very many.
    std::ranges::make_heap(keys, std::greater());
    for (; !keys.empty() && !page_.truncated; keys.pop_back()) {
      std::ranges::pop_heap(keys, std::greater());
      CARBON_TRY(take(keys.back()));
    }
    return {};
  }

  ListPage finish() && { return std::move(page_); }

 private:
  /// Adds the keys in `place` that are still to come; `start` is what they begin with. Gives whether it is there and
  /// empty.
  Result<bool> gather(const fs::path& place, const std::string& start, std::vector<std::string>& keys) const {
    bool empty = true;
    std::error_code error;
    for (fs::directory_iterator entry(place, error), end; !error && entry != end; entry.increment(error)) {
      empty = false;
      std::string key = start + entry->path().filename().native();
      const bool goes_on = key.ends_with(segment_joint.front());
      std::erase(key, segment_joint.front());
      std::error_code gone;
      if (entry->is_symlink(gone)) continue;
      if (goes_on) {
        CARBON_TRY(gather(entry->path(), key, keys));
        continue;
      }
      if (entry->is_directory(gone)) key += '/';
      if (is_ahead(key)) keys.push_back(std::move(key));
    }
    if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory) return false;
    if (error) return unavailable("Cannot list {}: {}", start, error.message());
    return empty;
  }

  bool is_ahead(const std::string& key) const {
    return key.starts_with(query_.prefix) && (key > page_.last || (key.ends_with('/') && page_.last.starts_with(key)));
  }

  Result<void> take(const std::string& key) {
    const std::size_t at =
        query_.delimiter.empty() ? std::string::npos : key.find(query_.delimiter, query_.prefix.size());
    if (at == std::string::npos) return key.ends_with('/') ? visit(key) : add_object(key);
    std::string group = key.substr(0, at + query_.delimiter.size());
    if (group > page_.last && claim_place(group)) page_.groups.push_back(std::move(group));
    return {};
  }

  Result<void> add_object(const std::string& key) {
    const Result<StoredFile> file = StoredFile::open(root_ / path_of_key(key), key);
    if (failed_with(file, ErrorKind::not_found)) return {};
    if (!file) return Failure(file.error());
    if (claim_place(key)) page_.objects.push_back({.key = key, .info = file->info()});
    return {};
  }

  bool claim_place(const std::string& entry) {
    page_.truncated = page_.objects.size() + page_.groups.size() == query_.max_entries;
    if (!page_.truncated) page_.last = entry;
    return !page_.truncated;
  }

  const fs::path& root_;
  const ListQuery& query_;
  ListPage page_;
};

}  // namespace

Result<ListPage> list_files(const fs::path& root, const ListQuery& query) {
  const std::string folder(folder_of(query.prefix));
  if (!folder.empty()) CARBON_TRY(ObjectKey::parse(folder));
  Walk walk(root, query);
  if (query.max_entries > 0) CARBON_TRY(walk.visit(folder));
  return std::move(walk).finish();
}

}  // namespace carbon::storage
