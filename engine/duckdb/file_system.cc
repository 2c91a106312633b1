#include "engine/duckdb/file_system.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/file_system.hpp>
#include <duckdb/main/database.hpp>

#include "base/text.h"
#include "engine/duckdb/load/inputs.h"
#include "engine/duckdb/raise.h"

namespace carbon::engine::duck {
namespace {

using duckdb::FileHandle;

/// Up to this, one request for all of a file is quicker than one for each part.
constexpr std::int64_t small_file_bytes = 256 * kib;

class Object final : public FileHandle {
 public:
  Object(duckdb::FileSystem& system, const std::string& name, const duckdb::FileOpenFlags& how,
         OpenableFiles::File opened)
      : FileHandle(system, name, how), file(std::move(opened)) {
    if (how.OpenForWriting()) upload_.emplace(*file.table, name);
  }

  void read(std::uint64_t offset, std::span<char> out) {
    if (offset + out.size() > static_cast<std::uint64_t>(file.size_bytes))
      raise(unprocessable("{} cannot be read: it is damaged, or its manifest has the wrong size", printable(path)));
    if (file.size_bytes > small_file_bytes) return or_raise(file.table->read(path, offset, out));
    const std::scoped_lock lock(mutex_);
    if (whole_.empty()) {
      std::string bytes(static_cast<std::size_t>(file.size_bytes), '\0');
      or_raise(file.table->read(path, 0, bytes));
      whole_ = std::move(bytes);
    }
    whole_.copy(out.data(), out.size(), offset);
  }

  void append(std::string_view bytes) {
    or_raise(upload_.value().append(bytes));
    file.size_bytes += std::ssize(bytes);
  }

  void abandon() { upload_.reset(); }

  void Close() override {
    if (upload_) or_raise(upload_->finish());
    upload_.reset();
  }

  OpenableFiles::File file;

 private:
  std::mutex mutex_;
  std::string whole_;
  std::optional<lake::TableFiles::Upload> upload_;
};

class ObjectFileSystem final : public duckdb::FileSystem {
 public:
  explicit ObjectFileSystem(OpenableFiles& files) : files_(files) {}

  std::string GetName() const override { return "Carbon"; }
  bool CanHandleFile(const std::string& path) override {
    return path.contains("://") && !path.starts_with(input_scheme);
  }

  duckdb::unique_ptr<FileHandle> OpenFile(const std::string& path, duckdb::FileOpenFlags flags,
                                          duckdb::optional_ptr<duckdb::FileOpener>) override {
    return duckdb::make_uniq<Object>(*this, path, flags, files_.find(path));
  }

  using FileSystem::Read;
  using FileSystem::Write;
  void Read(FileHandle& file, void* buffer, std::int64_t bytes, duckdb::idx_t offset) override {
    file.Cast<Object>().read(offset, {static_cast<char*>(buffer), static_cast<std::size_t>(bytes)});
  }
  std::int64_t Write(FileHandle& file, void* buffer, std::int64_t bytes) override {
    file.Cast<Object>().append({static_cast<const char*>(buffer), static_cast<std::size_t>(bytes)});
    return bytes;
  }
  void AbortFileWrite(FileHandle& file) override { file.Cast<Object>().abandon(); }
  void FileSync(FileHandle&) override {}

  std::int64_t GetFileSize(FileHandle& file) override { return file.Cast<Object>().file.size_bytes; }
  /// A file never changes. DuckDB gives its cached bytes only under the same tag, and so only to the same table.
  std::string GetVersionTag(FileHandle& file) override {
    return file.Cast<Object>().file.table->cache_key() + std::to_string(GetFileSize(file));
  }
  duckdb::timestamp_t GetLastModifiedTime(FileHandle&) override { return duckdb::timestamp_t(0); }
  duckdb::FileType GetFileType(FileHandle&) override { return duckdb::FileType::FILE_TYPE_REGULAR; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(FileHandle&) override { return false; }
  /// It is asked only before a new file is written.
  bool FileExists(const std::string&, duckdb::optional_ptr<duckdb::FileOpener>) override { return false; }

 private:
  OpenableFiles& files_;
};

}  // namespace

void OpenableFiles::add(std::string path, File file) {
  const std::scoped_lock lock(mutex_);
  // A manifest can name any path, and the file would be opened with whichever key came last.
  if (const auto known = files_.find(path);
      known != files_.end() && known->second.table->cache_key() != file.table->cache_key())
    raise(forbidden("{} cannot be read: two tables name it", printable(path)));
  files_.insert_or_assign(std::move(path), std::move(file));
}

OpenableFiles::File OpenableFiles::find(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const auto found = files_.find(path);
  if (found == files_.end()) raise(forbidden("{} is not a file of the statement's tables", printable(path)));
  return found->second;
}

void OpenableFiles::clear() {
  const std::scoped_lock lock(mutex_);
  files_.clear();
}

void add_file_system(Connection& connection, OpenableFiles& files) {
  connection.database().GetFileSystem().RegisterSubSystem(duckdb::make_uniq<ObjectFileSystem>(files));
}

}  // namespace carbon::engine::duck
