#pragma once

#include <future>

#include "auth/context.h"
#include "loading/options.h"
#include "sql/load.h"

namespace carbon::loading {

/// A file that waits to be loaded. It is its owner's alone, and lies beside the tenant's results, in numbered parts.
struct Upload {
  Uuid id;
  SubjectId owner;
  std::string name;
  std::string storage;
  std::string location;
  std::int64_t bytes = 0;
  bool is_whole = false;
  std::int64_t expires_ms = 0;
};

/// Each part but the last has this size.
inline constexpr std::size_t part_bytes = sql::max_piece_bytes;

/// Takes a file piece by piece, and holds two parts of it at most. One that is destroyed before finish() leaves
/// nothing. Every call may block.
class Uploader {
 public:
  /// The caller must be able to write to some table, or to create one. `bytes` is its size, if that is known. Fails
  /// with too_large beyond the tenant's quota, as append() does.
  static Result<std::unique_ptr<Uploader>> begin(const catalog::Context& context, const Options& options,
                                                 const std::string& name, std::optional<std::uint64_t> bytes);
  Uploader(catalog::Context context, const Options& options, storage::StorePtr store, Upload upload)
      : context_(std::move(context)), options_(options), store_(std::move(store)), upload_(std::move(upload)) {}
  Uploader(const Uploader&) = delete;
  ~Uploader();

  Result<void> append(std::string_view bytes);
  Result<Upload> finish();

 private:
  /// Stores its row with that size, and with a new end to its time.
  Result<void> claim(std::int64_t bytes);
  Result<void> put_part();
  Result<void> await_part();

  const catalog::Context context_;
  const Options& options_;
  const storage::StorePtr store_;
  Upload upload_;
  std::int64_t received_ = 0;
  std::int64_t parts_ = 0;
  std::string filling_;
  std::string putting_;
  std::future<Result<void>> put_;
};

/// One of the caller's that is whole.
Result<Upload> find_upload(const catalog::Context& context, std::string_view id);
Result<std::vector<Upload>> list_uploads(const catalog::Context& context);
/// Frees its part of the quota at once.
Result<void> delete_upload(const catalog::Context& context, std::string_view id);

/// Registers the job that deletes the uploads which have had their time.
void add_uploads(catalog::Catalog& catalog);

}  // namespace carbon::loading
