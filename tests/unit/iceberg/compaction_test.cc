#include "iceberg/write/compaction.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

namespace carbon::iceberg {
namespace {

TEST(LikeSized, RepeatedCompactionsWriteEachByteAFewTimesAndLeaveFewFiles) {
  constexpr std::int64_t each_bytes = 100'000;
  constexpr std::int64_t commits = 10'000;
  std::vector<std::int64_t> sizes;
  std::int64_t written = 0;
  for (std::int64_t commit = 1; commit <= commits; ++commit) {
    sizes.push_back(each_bytes);
    if (commit % 20 != 0) continue;
    std::ranges::sort(sizes);
    const auto merged = sizes.begin() + static_cast<std::ptrdiff_t>(like_sized(sizes));
    const std::int64_t sum = std::accumulate(sizes.begin(), merged, 0L);
    sizes.erase(sizes.begin(), merged);
    sizes.push_back(sum);
    written += sum;
    ASSERT_LE(sizes.size(), 10U);
  }
  EXPECT_LE(written, 10 * commits * each_bytes);
}

}  // namespace
}  // namespace carbon::iceberg
