#pragma once

#include "iceberg/table_metadata.h"
#include "planning/manifests.h"

namespace carbon::policies {

/// The data files that a table has gained, as a manifest list that any engine can read in its snapshot's place. That
/// and any manifests that had to be cut down lie in the table's own location, and are deleted with this.
class Increment {
 public:
  /// Null unless the current snapshot has all files of the snapshot `since`, and no other delete files. That is told
  /// from the manifests, whatever the summaries say.
  static Result<std::unique_ptr<Increment>> find(const catalog::Context& context, const catalog::TablePtr& table,
                                                 const iceberg::TableMetadata& metadata,
                                                 std::optional<std::int64_t> since, iceberg::Manifests& manifests);

  Increment(storage::StorePtr store, std::string folder) : store_(std::move(store)), folder_(std::move(folder)) {}
  Increment(const Increment&) = delete;
  Increment& operator=(const Increment&) = delete;
  ~Increment();

  /// Empty if it has gained none.
  const std::string& manifest_list() const { return manifest_list_; }

 private:
  /// By manifest, for each of its live files, whether that is new.
  using Gains = std::map<std::string, std::vector<bool>, std::less<>>;

  static Result<std::optional<Gains>> compare(const iceberg::ManifestList& before, const iceberg::ManifestList& now,
                                              iceberg::Manifests& manifests);
  Result<void> write(const std::string& whole_list, const iceberg::ManifestList& now, const Gains& gains,
                     std::size_t max_bytes);
  Result<std::string> put(std::string_view bytes);

  storage::StorePtr store_;
  std::string folder_;
  std::vector<std::string> files_;
  std::string manifest_list_;
};

}  // namespace carbon::policies
