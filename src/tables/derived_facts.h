#pragma once

#include "iceberg/table_metadata.h"
#include "iceberg/view_metadata.h"
#include "state/model.h"

namespace carbon::catalog {

/// In the detail of a ledger entry that changed a table's rows: when they count as written.
inline constexpr std::string_view written_key = "written_ms";

/// These set the facts that the metadata alone decides, and give the text of its Outline.
std::string derive_facts(Facts& facts, const iceberg::TableMetadata& metadata);
std::string derive_facts(Facts& facts, const iceberg::ViewMetadata& metadata);

/// Whether the table's rows may differ from those of the snapshot `before`.
bool has_other_rows(const iceberg::TableMetadata& metadata, std::optional<std::int64_t> before);

}  // namespace carbon::catalog
