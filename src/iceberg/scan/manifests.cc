#include "iceberg/scan/manifests.h"

#include <ranges>

#include "base/read_ahead.h"
#include "base/text.h"

namespace carbon::iceberg {
namespace {

constexpr std::size_t reads_at_once = 8;

/// A path is never written twice. What is known beside it tells the files apart if a client has done so anyway.
std::string cache_name_of(const Snapshot& snapshot) {
  return fmt::format("list {} {}", snapshot.id, snapshot.manifest_list);
}
std::string cache_name_of(const ListedManifest& listed) {
  return concat(std::to_string(listed.size_bytes), " ", listed.path);
}

std::string title_of(const Snapshot& snapshot) { return "manifest list " + snapshot.manifest_list; }
std::string title_of(const ListedManifest& listed) { return "manifest " + listed.path; }

Error blame(const auto& source, Error error) {
  if (error.kind == ErrorKind::not_found) error.message = "there is no such file";
  if (error.kind == ErrorKind::too_large) error.message += "; see the limit max_manifest_bytes";
  if (error.kind != ErrorKind::unavailable && error.kind != ErrorKind::internal) error.kind = ErrorKind::unprocessable;
  return {error.kind, printable(fmt::format("The {} cannot be read: {}", title_of(source), error.message))};
}

}  // namespace

Result<ManifestList> Manifests::read(const Snapshot& snapshot, std::size_t max_bytes) const {
  if (!snapshot.manifest_list.empty()) {
    CARBON_ASSIGN(const std::string bytes, source_.fetch(snapshot.manifest_list, max_bytes));
    CARBON_ASSIGN(ManifestList list, parse_manifest_list(bytes, max_bytes));
    if (list.manifests.empty() && snapshot.summary.find("total-data-files").and_then(parse_integer) > 0) {
      return bad_request("it is cut off after its header");
    }
    return list;
  }
  ManifestList list;
  for (const std::string& path : snapshot.manifests.value()) {
    list.manifests.push_back({.path = path});
    list.memory_bytes += sizeof(ListedManifest) + path.size();
  }
  return list;
}

Result<Manifest> Manifests::read(const ListedManifest& listed, std::size_t max_bytes) const {
  CARBON_ASSIGN(const std::string bytes, source_.fetch(listed.path, max_bytes));
  CARBON_ASSIGN(Manifest manifest, parse_manifest(bytes, max_bytes));
  // Avro does not show a cut between two blocks. Either figure alone may just be a writer's slip.
  if (manifest.size_bytes < listed.size_bytes && std::ssize(manifest.files) < listed.live_files.value_or(INT64_MAX)) {
    return bad_request("it is cut off after {} of {} bytes", manifest.size_bytes, listed.size_bytes);
  }
  return manifest;
}

/// Gives how many were not in the cache.
template <class Parsed, class File>
Result<std::int64_t> Manifests::visit_all(std::span<const File* const> sources, const auto& visit) {
  using Entry = ManifestCache::Pointer;
  const auto key_of = [&](const File& source) { return concat(source_.table_key, cache_name_of(source)); };
  std::vector<Entry> cached;
  std::vector<const File*> missing;
  for (const File* source : sources) {
    cached.push_back(source_.cache != nullptr ? source_.cache->find(key_of(*source)) : nullptr);
    if (!cached.back()) missing.push_back(source);
  }
  const auto load = [&](const File& source, std::size_t max_bytes) -> Result<Entry> {
    CARBON_ASSIGN(Parsed parsed, read(source, max_bytes));
    const std::size_t bytes = parsed.memory_bytes;
    Entry entry = std::make_shared<Entry::element_type>(std::move(parsed));
    if (source_.cache != nullptr) source_.cache->put(key_of(source), entry, bytes);
    return entry;
  };
  // Those that are read ahead share the limit, and one that needs more is read again in its turn.
  ReadAhead<Entry> reads(missing.size(), reads_at_once,
                         [&](std::size_t index) { return load(*missing[index], source_.max_bytes / reads_at_once); });
  for (const auto& [source, known] : std::views::zip(sources, cached)) {
    CARBON_TRY(source_.still_wanted());
    Result<Entry> found = known ? std::exchange(known, nullptr) : reads.next();
    if (failed_with(found, ErrorKind::too_large)) found = load(*source, source_.max_bytes);
    if (!found) return Failure(blame(*source, std::move(found).error()));
    const Entry& entry = *found;
    CARBON_TRY(visit(*source, std::shared_ptr<const Parsed>(entry, &std::get<Parsed>(*entry))));
  }
  return std::ssize(missing);
}

Result<void> Manifests::each_list(std::span<const Snapshot* const> snapshots,
                                  const std::function<Result<void>(const Snapshot&, const ListPtr&)>& visit) {
  CARBON_TRY(visit_all<ManifestList>(snapshots, visit));
  return {};
}

Result<ListPtr> Manifests::list_of(const Snapshot* snapshot) {
  ListPtr found = std::make_shared<const ManifestList>();
  CARBON_TRY(each_list({&snapshot, snapshot != nullptr ? 1U : 0U}, [&](const Snapshot&, const ListPtr& list) {
    found = list;
    return Result<void>();
  }));
  return found;
}

Result<void> Manifests::each(std::span<const ListedManifest* const> listed,
                             const std::function<Result<void>(const ListedManifest&, const Manifest&)>& visit) {
  const auto visit_one = [&](const ListedManifest& source, const std::shared_ptr<const Manifest>& manifest) {
    Result<void> outcome = visit(source, *manifest);
    return failed_with(outcome, ErrorKind::bad_request) ? Failure(blame(source, outcome.error())) : outcome;
  };
  CARBON_ASSIGN(const std::int64_t read, visit_all<Manifest>(listed, visit_one));
  tally.manifests_read += read;
  tally.manifests_cached += std::ssize(listed) - read;
  return {};
}

}  // namespace carbon::iceberg
