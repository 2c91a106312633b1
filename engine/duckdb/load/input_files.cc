#include "engine/duckdb/load/input_files.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/file_system.hpp>
#include <duckdb/main/database.hpp>

#include "engine/duckdb/raise.h"

namespace carbon::engine::duck {
namespace {

/// One that is decoded can only be read from its start to its end.
class OpenExcerpt final : public duckdb::FileHandle {
 public:
  OpenExcerpt(duckdb::FileSystem& system, const std::string& name, const duckdb::FileOpenFlags& how,
              const Excerpt& excerpt)
      : FileHandle(system, name, how), excerpt_(excerpt) {}

  void Close() override {}
  bool CanSeek() override { return excerpt_.input == nullptr || !excerpt_.decoding.changes_bytes(); }

  /// Of one that is decoded, only a guess.
  std::uint64_t size() {
    if (excerpt_.input == nullptr) return excerpt_.text.size();
    return static_cast<std::uint64_t>(excerpt_.input->file.bytes) - (CanSeek() ? excerpt_.start : 0);
  }

  void read_at(std::uint64_t offset, std::span<char> out) {
    if (!CanSeek() || offset + out.size() > size()) raise(bad_request("It is cut off or damaged"));
    if (excerpt_.input != nullptr) return or_raise(excerpt_.input->read(excerpt_.start + offset, out));
    excerpt_.text.copy(out.data(), out.size(), offset);
  }

  std::size_t read_next(std::span<char> out) {
    std::size_t count = 0;
    if (CanSeek()) {
      count = std::min<std::uint64_t>(out.size(), size() - position);
      read_at(position, out.first(count));
    }
    while (!CanSeek() && count < out.size()) {
      if (!pieces_) pieces_ = or_raise(excerpt_.open());
      if (taken_ == piece_.size()) std::tie(piece_, taken_) = std::pair(or_raise(pieces_()), 0UZ);
      if (piece_.empty()) break;
      const std::size_t more = piece_.copy(out.data() + count, out.size() - count, taken_);
      taken_ += more;
      count += more;
    }
    position += count;
    return count;
  }

  void seek(std::uint64_t to) {
    if (!CanSeek() && to != 0) raise(internal_error("A decoded file can only be read from its start"));
    position = to;
    pieces_ = nullptr;
    taken_ = piece_.size();
  }

  std::uint64_t position = 0;

 private:
  const Excerpt& excerpt_;
  Pieces pieces_;
  std::string piece_;
  std::size_t taken_ = 0;
};

class InputFileSystem final : public duckdb::FileSystem {
 public:
  using Handle = duckdb::FileHandle;

  explicit InputFileSystem(const Inputs& inputs) : inputs_(inputs) {}

  std::string GetName() const override { return "Carbon's inputs"; }
  bool CanHandleFile(const std::string& path) override { return path.starts_with(input_scheme); }
  duckdb::vector<duckdb::OpenFileInfo> Glob(const std::string& path, duckdb::FileOpener*) override {
    return {duckdb::OpenFileInfo(path)};
  }
  bool FileExists(const std::string&, duckdb::optional_ptr<duckdb::FileOpener>) override { return true; }
  duckdb::unique_ptr<Handle> OpenFile(const std::string& path, duckdb::FileOpenFlags flags,
                                      duckdb::optional_ptr<duckdb::FileOpener>) override {
    return duckdb::make_uniq<OpenExcerpt>(*this, path, flags, inputs_.at(path));
  }

  using FileSystem::Read;
  void Read(Handle& file, void* buffer, std::int64_t bytes, duckdb::idx_t offset) override {
    file.Cast<OpenExcerpt>().read_at(offset, {static_cast<char*>(buffer), static_cast<std::size_t>(bytes)});
  }
  std::int64_t Read(Handle& file, void* buffer, std::int64_t bytes) override {
    return static_cast<std::int64_t>(
        file.Cast<OpenExcerpt>().read_next({static_cast<char*>(buffer), static_cast<std::size_t>(bytes)}));
  }
  void Seek(Handle& file, duckdb::idx_t to) override { file.Cast<OpenExcerpt>().seek(to); }
  void Reset(Handle& file) override { Seek(file, 0); }
  duckdb::idx_t SeekPosition(Handle& file) override { return file.Cast<OpenExcerpt>().position; }
  std::int64_t GetFileSize(Handle& file) override { return static_cast<std::int64_t>(file.Cast<OpenExcerpt>().size()); }
  std::string GetVersionTag(Handle& file) override { return file.path; }
  duckdb::timestamp_t GetLastModifiedTime(Handle&) override { return duckdb::timestamp_t(0); }
  duckdb::FileType GetFileType(Handle&) override { return duckdb::FileType::FILE_TYPE_REGULAR; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(Handle&) override { return false; }

 private:
  const Inputs& inputs_;
};

}  // namespace

void add_input_files(Connection& connection, const Inputs& inputs) {
  connection.database().GetFileSystem().RegisterSubSystem(duckdb::make_uniq<InputFileSystem>(inputs));
}

}  // namespace carbon::engine::duck
