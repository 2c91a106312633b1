#pragma once

#include "iceberg/table_metadata.h"
#include "planning/manifests.h"

namespace carbon::policies {

/// How a table's files differ from those of an earlier snapshot. That is told from the manifests, whatever the
/// summaries say. If it has only gained data files, they are a manifest list that any engine can read in its snapshot's
/// place. That and any manifests that had to be cut down lie in the table's own location, and are deleted with this.
class Increment {
 public:
  /// Null if the table no longer has the snapshot `since`, or has none now.
  static Result<std::unique_ptr<Increment>> find(const catalog::Context& context, const catalog::TablePtr& table,
                                                 const iceberg::TableMetadata& metadata,
                                                 std::optional<std::int64_t> since, iceberg::Manifests& manifests);

  Increment(storage::StorePtr store, std::string folder) : store_(std::move(store)), folder_(std::move(folder)) {}
  Increment(const Increment&) = delete;
  Increment& operator=(const Increment&) = delete;
  ~Increment();

  bool only_appends() const { return only_appends_; }
  /// About how many rows are in the files that it has gained and lost, or have been deleted from others.
  std::int64_t changed_rows() const { return changed_rows_; }
  /// Empty if it has gained none, or unless only_appends().
  const std::string& manifest_list() const { return manifest_list_; }

 private:
  /// By manifest, for each of its live files, whether that is new.
  using Gains = std::map<std::string, std::vector<bool>, std::less<>>;

  Result<Gains> compare(const iceberg::ManifestList& before, const iceberg::ManifestList& now,
                        iceberg::Manifests& manifests);
  Result<void> write(const std::string& whole_list, const iceberg::ManifestList& now, const Gains& gains,
                     std::size_t max_bytes);
  Result<std::string> put(std::string_view bytes);

  storage::StorePtr store_;
  std::string folder_;
  std::vector<std::string> files_;
  std::string manifest_list_;
  bool only_appends_ = true;
  std::int64_t changed_rows_ = 0;
};

}  // namespace carbon::policies
