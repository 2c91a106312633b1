#pragma once

#include "auth/context.h"
#include "auth/view.h"

namespace carbon::loading {

/// Which files each table has been given. A load's commit records its own, in its transaction, and is refused if
/// another's has recorded one of them meanwhile. So each is loaded once, whatever is repeated or killed.

/// What a load's commit is to record.
struct Pending {
  struct File {
    std::string path;
    std::string etag;
  };
  catalog::Path table;
  std::optional<ObjectId> table_id;  ///< unless the load creates it
  std::vector<File> files;           ///< none for uploads, which can be loaded any number of times
  bool may_repeat = false;
  bool replaces = false;
  std::vector<std::string> origins;  ///< as lineage::End has them
};

/// For the context's statement, which is running.
Result<void> expect_commit(const catalog::Context& context, const Pending& pending);

/// By their paths, the etags of those that the table has had. It may give others that lie between them.
Result<std::map<std::string, std::string>> find_loaded(const catalog::Context& context, ObjectId table,
                                                       std::span<const storage::FileInfo> files);

void add_loaded_files(catalog::Catalog& catalog);

}  // namespace carbon::loading
