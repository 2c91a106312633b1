#include "storage/multipart_uploads.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/ids.h"
#include "base/log.h"

namespace carbon::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view upload_name = "a multipart upload";

Failure no_such_upload(const UploadName& upload) {
  return not_found("{} has no upload with this id; it may have been completed, aborted or expired", upload.key.text());
}

Result<Descriptor> open_upload(const fs::path& folder, const UploadName& upload) {
  Descriptor handle(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!handle) return errno == ENOENT ? no_such_upload(upload) : file_failure("read", upload_name);
  return handle;
}

/// Waits until nobody else is ending the upload, and keeps others from it while the descriptor lives. A client that
/// tires of waiting for a long completion sends it again, and should then not start a second copy.
Result<Descriptor> claim_upload(const fs::path& folder, const UploadName& upload) {
  CARBON_ASSIGN(Descriptor claim, open_upload(folder, upload));
  while (::flock(claim.get(), LOCK_EX) != 0) {
    if (errno != EINTR) return file_failure("lock", upload_name);
  }
  CARBON_TRY(open_upload(folder, upload));
  return claim;
}

Result<StoredFile> open_part(const fs::path& folder, const Part& part) {
  Result<StoredFile> file = StoredFile::open(folder / std::to_string(part.number), upload_name);
  if (failed_with(file, ErrorKind::not_found)) return bad_request("Part {} was not uploaded", part.number);
  if (file && file->info().etag != part.etag) return bad_request("Part {} has another ETag", part.number);
  return file;
}

/// As S3 has it: the MD5 of the parts' MD5s, and their count.
std::string joined_etag(const std::vector<Part>& parts) {
  crypto::Hasher md5(crypto::Hasher::Algorithm::md5);
  for (const Part& part : parts) md5.update(from_hex(part.etag).value_or(part.etag));
  return fmt::format("{}-{}", to_hex(md5.finish()), parts.size());
}

}  // namespace

Result<std::string> MultipartUploads::create(const ObjectKey& key) const {
  if (key.is_marker()) return bad_request("The key {} names a folder, which has no parts", key.text());
  CARBON_TRY(pending_files_.check_room());
  const UploadName upload{.key = key, .id = Uuid::random().hex()};
  const fs::path folder = folder_for(upload);
  if (::mkdir(folder.c_str(), 0777) != 0) return file_failure("start", upload_name);
  mark_used(folder, clock_);
  CARBON_TRY(sync_entries(folder_, upload_name));
  return upload.id;
}

Result<void> MultipartUploads::renew(const UploadName& upload) const {
  const fs::path folder = folder_for(upload);
  CARBON_TRY(open_upload(folder, upload));
  mark_used(folder, clock_);
  return {};
}

Result<void> MultipartUploads::add_part(const UploadName& upload, int number, PendingFile& draft) const {
  const fs::path folder = folder_for(upload);
  const int cause = draft.move_to(folder / std::to_string(number), true);
  if (cause == ENOENT) return no_such_upload(upload);
  if (cause != 0) return unavailable("Cannot store part {}: {}", number, std::generic_category().message(cause));
  mark_used(folder, clock_);
  return sync_entries(folder, upload_name);
}

Result<std::string> MultipartUploads::complete(const UploadName& upload, const Completion& completion) const {
  const fs::path folder = folder_for(upload);
  const Result<Descriptor> claim = claim_upload(folder, upload);
  if (failed_with(claim, ErrorKind::not_found)) {
    const Result<StoredFile> object = objects_.open(upload.key);
    if (object && object->info().etag == joined_etag(completion.parts)) return object->info().etag;
  }
  if (!claim) return Failure(claim.error());
  mark_used(folder, clock_);
  CARBON_ASSIGN(std::string etag, join(upload, completion));
  // The object is published, so this is no longer the client's failure; expiry tries again.
  if (const auto removed = pending_files_.discard(folder, upload_name); !removed) log::error(removed.error().message);
  return etag;
}

Result<void> MultipartUploads::abort(const UploadName& upload) const {
  const fs::path folder = folder_for(upload);
  CARBON_ASSIGN(const Descriptor claim, claim_upload(folder, upload));
  CARBON_TRY(pending_files_.discard(folder, upload_name));
  return sync_entries(folder_, upload_name);
}

void MultipartUploads::expire() const {
  for (const fs::path& folder : idle_entries(folder_, clock_.now_ms() - max_idle_ms)) {
    const Result<void> removed = pending_files_.discard(folder, upload_name);
    if (failed_with(removed, ErrorKind::unavailable)) log::error(removed.error().message);
  }
}

/// A digest, so that no text from a client becomes a path. No key holds a line feed.
fs::path MultipartUploads::folder_for(const UploadName& upload) const {
  return folder_ / to_hex(crypto::sha256(upload.key.text() + '\n' + upload.id));
}

Result<std::string> MultipartUploads::join(const UploadName& upload, const Completion& completion) const {
  const fs::path folder = folder_for(upload);
  // A wrong list is refused before anything is copied. The parts are not kept open, as there may be thousands.
  for (const Part& part : completion.parts) CARBON_TRY(open_part(folder, part));
  CARBON_ASSIGN(PendingFile draft, pending_files_.begin());
  for (const Part& part : completion.parts) {
    CARBON_ASSIGN(const StoredFile file, open_part(folder, part));
    CARBON_TRY(file.scan([&](std::string_view piece) { return draft.append(piece); }));
  }
  if (completion.inspect) {
    CARBON_ASSIGN(const StoredFile joined, StoredFile::open(draft.path(), upload_name));
    CARBON_TRY(completion.inspect(joined));
  }
  CARBON_ASSIGN(std::string etag, draft.seal(joined_etag(completion.parts)));
  CARBON_TRY(objects_.publish(draft, upload.key, completion.if_exists));
  return etag;
}

}  // namespace carbon::storage
