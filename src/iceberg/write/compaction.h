#pragma once

#include <span>
#include <vector>

#include "iceberg/scan/tasks.h"

namespace carbon::iceberg {

/// Which data files a compaction writes again.
struct CompactionRules {
  enum class Reach : std::uint8_t {
    thrifty,   ///< what is worth its cost again and again: see like_sized(), and files with many deletes
    thorough,  ///< all that are small or have a delete
    full,      ///< all
  };

  Reach reach = Reach::thorough;
  std::int64_t small_below_bytes = 0;
  std::int64_t min_input_files = 2;  ///< in a partition
};

/// Of small files' sizes in ascending order, how many from the start to merge. A file is left out while those below it
/// add up to less, so a row is written again a number of times that grows with the logarithm of its file's size.
std::size_t like_sized(std::span<const std::int64_t> sizes);

/// In groups to write together, each of one partition. Fails with bad_request for a partition value that is damaged.
Result<std::vector<std::vector<TaskPtr>>> choose_files(const Scan& scan, std::span<const TaskPtr> tasks,
                                                       const CompactionRules& rules);

/// The snapshot's delete files that apply to none of the data files that are `kept`.
Result<std::vector<ContentFile>> needless_deletes(const Snapshot* snapshot, std::span<const TaskPtr> kept,
                                                  Manifests& manifests);

}  // namespace carbon::iceberg
