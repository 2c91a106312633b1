#pragma once

#include "iceberg/table_creation.h"
#include "iceberg/view_creation.h"
#include "tables/load.h"

namespace carbon::catalog {

/// A staged create writes no file and takes no name: it reserves an id and a location for the caller to commit.
Result<Loaded> create_table(const Context& context, const Path& space, const iceberg::CreateTable& request);

Result<Loaded> create_view(const Context& context, const Path& space, const iceberg::CreateView& request);

}  // namespace carbon::catalog
