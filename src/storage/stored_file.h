#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/result.h"

/// The built-in store's errors reach clients, so they call a file by a `name`, such as its key, and never by its path.
namespace carbon::storage {

struct ObjectInfo {
  std::uint64_t size = 0;
  std::int64_t modified_ms = 0;
  std::string etag;  ///< without quotes
};

/// An open object or part. Files are replaced and never rewritten, so what it reads stays as it was when opened.
class StoredFile {
 public:
  /// A path that ends in `/` opens a folder, as an empty object. Fails with not_found if there is nothing of that kind.
  static Result<StoredFile> open(const std::filesystem::path& path, std::string_view name);

  const ObjectInfo& info() const { return info_; }
  /// Fills `buffer`, which must not reach past the end.
  Result<void> read(std::uint64_t offset, std::span<char> buffer) const;
  /// Passes the whole content to `take`, in order, until that fails.
  Result<void> scan(const std::function<Result<void>(std::string_view piece)>& take) const;

 private:
  StoredFile(Descriptor file, std::string_view name, ObjectInfo info)
      : file_(std::move(file)), name_(name), info_(std::move(info)) {}

  Descriptor file_;
  std::string name_;
  ObjectInfo info_;
};

/// What a folder's marker has.
inline constexpr std::string_view empty_etag = "d41d8cd98f00b204e9800998ecf8427e";

/// Records a finished file's ETag in an extended attribute, so that one rename publishes both. Gives the ETag that
/// readers will see: on a file system without attributes, that is one made from the file's identity.
Result<std::string> record_etag(const Descriptor& file, std::string_view etag, std::string_view name);

/// Makes a folder's entries durable. Fails with not_found if it is gone.
Result<void> sync_entries(const std::filesystem::path& folder, std::string_view name);

}  // namespace carbon::storage
