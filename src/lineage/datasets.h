#pragma once

#include "auth/view.h"
#include "lineage/edges.h"

namespace carbon::lineage {

/// What an OpenLineage dataset stands for: a live table or view that the caller can see, found by its location or else
/// its name; or a dataset outside. Nothing if it looks like one of the tenant's and is not such a table, so that a
/// hidden one cannot be told from one that is absent.
Result<std::optional<End>> resolve_dataset(const catalog::View& view, const json::Value& dataset);

}  // namespace carbon::lineage
