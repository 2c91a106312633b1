#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "storage/object_tree.h"
#include "storage/pending_file.h"

namespace carbon::storage {

/// An upload is known only by its id and its key together, so the right to write one key opens no upload of another.
struct UploadName {
  ObjectKey key;
  std::string id;
};

struct Part {
  int number = 0;
  std::string etag;  ///< without quotes
};

struct Completion {
  std::vector<Part> parts;
  IfExists if_exists = IfExists::replace;
  /// If set, it sees the joined file before anyone else does, and its failure stops the completion.
  std::function<Result<void>(const StoredFile&)> inspect;
};

/// Uploads that arrive in parts. All their state is on disk, so they survive a restart. A call on an upload that does
/// not exist fails with not_found. Safe to share between threads.
class MultipartUploads {
 public:
  static constexpr int max_parts = 10000;
  static constexpr std::int64_t max_idle_ms = 86'400'000;

  MultipartUploads(std::filesystem::path folder, const PendingFiles& pending_files, ObjectTree& objects,
                   const Clock& clock)
      : folder_(std::move(folder)), pending_files_(pending_files), objects_(objects), clock_(clock) {}

  /// Gives the new upload's id.
  Result<std::string> create(const ObjectKey& key) const;
  /// Checks that the upload exists, and puts off its expiry.
  Result<void> renew(const UploadName& upload) const;
  /// Moves a sealed draft into place, over any part of that number.
  Result<void> add_part(const UploadName& upload, int number, PendingFile& draft) const;
  /// Joins the parts, publishes the object and gives its ETag. Repeating a call that succeeded succeeds while the
  /// object is unchanged. Fails with bad_request if a part is missing or has another ETag, and as publish() does.
  Result<std::string> complete(const UploadName& upload, const Completion& completion) const;
  Result<void> abort(const UploadName& upload) const;
  /// Removes the uploads that have been idle for max_idle_ms.
  void expire() const;

 private:
  std::filesystem::path folder_for(const UploadName& upload) const;
  Result<std::string> join(const UploadName& upload, const Completion& completion) const;

  const std::filesystem::path folder_;
  const PendingFiles& pending_files_;
  ObjectTree& objects_;
  const Clock& clock_;
};

}  // namespace carbon::storage
