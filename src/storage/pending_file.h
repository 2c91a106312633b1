#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/files.h"
#include "base/result.h"

namespace carbon::storage {

/// A file that is being written, where no reader sees it. Unless it was moved into place, it is removed with this
/// object. For one thread at a time.
class PendingFile {
 public:
  PendingFile(PendingFile&& other) noexcept = default;
  ~PendingFile();

  /// Fails with too_large if the disk would be left with less than the reserve.
  Result<void> append(std::string_view data);
  /// Ends the writing and makes the content durable. Gives the ETag that readers will see.
  Result<std::string> seal(std::string_view etag);
  /// Renames the sealed file atomically. Gives 0, or the `errno`, whose meaning depends on the target.
  int move_to(const std::filesystem::path& target, bool replace);

  const std::filesystem::path& path() const { return path_; }

 private:
  friend class PendingFiles;
  PendingFile(std::filesystem::path path, Descriptor file, std::uint64_t reserved_bytes, const Clock& clock)
      : path_(std::move(path)), file_(std::move(file)), reserved_bytes_(reserved_bytes), clock_(&clock) {}

  std::filesystem::path path_;
  Descriptor file_;  ///< closed once the file is no longer this object's to remove
  std::uint64_t reserved_bytes_;
  const Clock* clock_;
};

/// The folder of pending_files. Safe to share between threads.
class PendingFiles {
 public:
  enum class Reserve : std::uint8_t { keep, use_half };

  static constexpr std::int64_t max_idle_ms = 3'600'000;

  PendingFiles(std::filesystem::path folder, std::uint64_t reserved_disk_bytes, const Clock& clock)
      : folder_(std::move(folder)), reserved_disk_bytes_(reserved_disk_bytes), clock_(clock) {}

  Result<PendingFile> begin() const;
  /// Fails with too_large if writing so much would leave the disk with less than the reserve.
  Result<void> check_room(std::uint64_t bytes = 0, Reserve reserve = Reserve::keep) const;
  /// Makes a folder vanish from its place at once, and then removes what it held.
  Result<void> discard(const std::filesystem::path& folder, std::string_view name) const;
  /// Removes what a crash left behind.
  void expire() const;

 private:
  const std::filesystem::path folder_;
  const std::uint64_t reserved_disk_bytes_;
  const Clock& clock_;
};

/// Sets the time of last use, which idle_entries() reads.
void mark_used(const std::filesystem::path& path, const Clock& clock);
/// What `folder` holds that was last used before `time_ms`.
std::vector<std::filesystem::path> idle_entries(const std::filesystem::path& folder, std::int64_t time_ms);

}  // namespace carbon::storage
