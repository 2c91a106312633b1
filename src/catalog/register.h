#pragma once

#include "catalog/load.h"

namespace carbon::catalog {

struct Registration {
  Kind kind = Kind::table;
  TableName name;
  std::string metadata_file;
  bool overwrite = false;  ///< point a table that has the name at this metadata, keeping its id and grants
};

/// Makes a table or view of metadata that is already in the store. That opens its files to the tenant's readers, so it
/// needs CATALOG_MANAGE_ACCESS beside TABLE_CREATE. A dropped table's metadata brings that table back, with its id.
Result<Loaded> register_table(const Context& context, const Registration& request);

}  // namespace carbon::catalog
