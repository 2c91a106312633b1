#include "engine/duckdb/spill.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/local_file_system.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include <filesystem>
#include <mutex>

namespace carbon::engine::duck {
namespace {

/// Asks the disk before each write, since other sessions and the store take its room at the same time.
class SpillFiles final : public duckdb::LocalFileSystem {
 public:
  SpillFiles(const duckdb::BufferManager& buffers, const sql::SessionSetup& setup)
      : buffers_(buffers), folder_(setup.spill_folder), reserved_bytes_(setup.spill_reserve_bytes) {}

  std::string GetName() const override { return "SpillFiles"; }
  bool CanHandleFile(const std::string& path) override { return path.starts_with(folder_); }

  using LocalFileSystem::Write;
  /// DuckDB writes all that it spills by position.
  void Write(duckdb::FileHandle& file, void* buffer, std::int64_t bytes, duckdb::idx_t position) override {
    for (std::span left(static_cast<char*>(buffer), static_cast<std::size_t>(bytes)); !left.empty();) {
      const std::size_t step = std::min(left.size(), sql::spill_step_bytes);
      const std::scoped_lock lock(mutex_);
      require_room(left.size());
      LocalFileSystem::Write(file, left.data(), static_cast<std::int64_t>(step), position);
      left = left.subspan(step);
      position += step;
    }
  }

 private:
  void require_room(std::uint64_t wanted_bytes) const {
    const std::uint64_t free_bytes = std::filesystem::space(folder_).available;
    if (free_bytes >= reserved_bytes_ && free_bytes - reserved_bytes_ >= buffers_.GetUsedSwap() + wanted_bytes) return;
    throw duckdb::Exception(
        duckdb::ExceptionType::OUT_OF_MEMORY,
        "The statement does not fit in memory, and the disk is too full for it to spill more: it may "
        "take half of the room above reserved_disk_bytes. Ask for less, or add space");
  }

  const duckdb::BufferManager& buffers_;
  const std::string folder_;
  const std::uint64_t reserved_bytes_;
  std::mutex mutex_;  ///< so that the process has one step at most under way
};

}  // namespace

void bound_spill(Connection& connection, const sql::SessionSetup& setup) {
  duckdb::DatabaseInstance& database = connection.database();
  database.GetFileSystem().RegisterSubSystem(duckdb::make_uniq<SpillFiles>(database.GetBufferManager(), setup));
}

}  // namespace carbon::engine::duck
