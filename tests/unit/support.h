#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <stdexcept>

#include "base/clock.h"
#include "base/ids.h"
#include "base/json.h"
#include "base/result.h"

namespace carbon::testing {

/// The value of a Result that must have succeeded; otherwise the test fails with the error's message.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

/// For EXPECT_TRUE: the Result failed with this kind, and its message contains `text`.
template <class T>
::testing::AssertionResult fails(const Result<T>& result, ErrorKind kind, std::string_view text) {
  if (result) return ::testing::AssertionFailure() << "it succeeded";
  if (result.error().kind == kind && result.error().message.contains(text)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "kind " << static_cast<int>(result.error().kind) << ": "
                                       << result.error().message;
}

inline json::Value parsed(std::string_view text) { return must(json::parse_stored(text)); }

class ManualClock final : public Clock {
 public:
  std::int64_t now_ms() const override { return now_ms_; }
  void advance_ms(std::int64_t time_ms) { now_ms_ += time_ms; }

 private:
  std::atomic<std::int64_t> now_ms_ = 1'800'000'000'000;
};

/// An empty folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder() { std::filesystem::create_directory(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / ("carbon-test-" + Uuid::random().hex());
};

}  // namespace carbon::testing
