#pragma once

#include "tables/load.h"

namespace carbon::catalog {

struct Registration {
  Kind kind = Kind::table;
  TableName name;
  std::string metadata_file;
  bool overwrite = false;  ///< point a table that has the name at this metadata, keeping its id and grants
};

/// Makes a table or view of metadata that is already in the store. That opens files which belong to no namespace yet,
/// so beside TABLE_CREATE it needs CATALOG_MANAGE_ACCESS on the whole tenant. A dropped table's metadata brings that
/// table back, with its id.
Result<Loaded> register_table(const Context& context, const Registration& request);

}  // namespace carbon::catalog
