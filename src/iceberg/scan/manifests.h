#pragma once

#include <functional>
#include <span>
#include <variant>

#include "base/lru_cache.h"
#include "iceberg/scan/manifest.h"
#include "iceberg/scan/manifest_list.h"
#include "iceberg/scan/tally.h"
#include "iceberg/snapshot.h"

namespace carbon::iceberg {

using ManifestCache = LruCache<std::variant<ManifestList, Manifest>>;
using ListPtr = std::shared_ptr<const ManifestList>;

/// Reads one table's manifests, several at a time. A file that is missing, damaged or too large fails with
/// unprocessable, and is named. Visits are in order.
class Manifests {
 public:
  struct Source {
    /// Called from several threads.
    std::function<Result<std::string>(const std::string& path, std::size_t max_bytes)> fetch;
    std::size_t max_bytes = 0;
    ManifestCache* cache = nullptr;
    std::string table_key;                               ///< keeps its entries in the cache apart from other tables'
    Guard still_wanted = [] { return Result<void>(); };  ///< asked before each visit
  };

  explicit Manifests(Source source) : source_(std::move(source)) {}

  /// An empty one for no snapshot.
  Result<ListPtr> list_of(const Snapshot* snapshot);

  Result<void> each_list(std::span<const Snapshot* const> snapshots,
                         const std::function<Result<void>(const Snapshot&, const ListPtr&)>& visit);

  /// A bad_request of `visit` is a fault in that manifest, and is reported as one.
  Result<void> each(std::span<const ListedManifest* const> listed,
                    const std::function<Result<void>(const ListedManifest&, const Manifest&)>& visit);

  std::size_t max_bytes() const { return source_.max_bytes; }

  Tally tally;

 private:
  Result<ManifestList> read(const Snapshot& snapshot, std::size_t max_bytes) const;
  Result<Manifest> read(const ListedManifest& listed, std::size_t max_bytes) const;
  template <class Parsed, class File>
  Result<std::int64_t> visit_all(std::span<const File* const> sources, const auto& visit);

  Source source_;
};

}  // namespace carbon::iceberg
