#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace carbon {

/// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// The failure that `errno` describes: not_found for a missing file, else unavailable. `action` is a verb.
Failure file_failure(std::string_view action, const std::filesystem::path& path);

Result<std::string> read_file(const std::filesystem::path& path);
/// For a file that a person has saved: without the byte order mark that editors add. Fails with bad_request unless it
/// is UTF-8 without a NUL.
Result<std::string> read_text_file(const std::filesystem::path& path);
/// `path` is only for the error.
Result<void> write_all(const Descriptor& file, std::string_view data, const std::filesystem::path& path);
/// Makes the folder's entries durable.
Result<void> sync_folder(const std::filesystem::path& folder);
/// Makes the folder and its missing parents. If it is new, only its owner can enter it.
Result<void> make_private_folder(const std::filesystem::path& folder);
/// Replaces the file atomically and durably with one that only its owner can read.
Result<void> write_private_file(const std::filesystem::path& path, std::string_view data);

}  // namespace carbon
