#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/result.h"
#include "storage/stored_file.h"

namespace carbon::storage {

struct ListQuery {
  std::string prefix;
  std::string delimiter;  ///< if not empty, keys that hold it after the prefix are folded into groups
  std::string after;      ///< only keys and groups that sort after this
  std::size_t max_entries = 1000;
};

struct ListedObject {
  std::string key;
  ObjectInfo info;
};

struct ListPage {
  std::vector<ListedObject> objects;
  std::vector<std::string> groups;  ///< S3's common prefixes
  bool truncated = false;
  std::string last;  ///< the next page's `after`
};

/// One page of the files below `root`, in byte order of their keys. An empty folder appears as its marker. It reads
/// the names in the folders that the page touches, and no other. Fails with bad_request if the prefix's folder is not a
/// valid key.
Result<ListPage> list_files(const std::filesystem::path& root, const ListQuery& query);

}  // namespace carbon::storage
