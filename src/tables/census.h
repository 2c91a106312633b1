#pragma once

#include "auth/context.h"
#include "state/page.h"

/// Holds the catalog against its storage, its ledger and the role template. It only reads, and is for operators who
/// manage tenants.
namespace carbon::catalog {

struct Finding {
  enum class Type : std::uint8_t {
    row_without_bytes,
    bytes_without_row,
    outside_paths,
    snapshot_without_entry,
    role_differs,
    deletion_pending,
    not_looked_at,
  };

  Type type{};
  json::Text object;
  std::string message;

  static json::About about() { return {.notes = {{"object", "A table's id, or a place in storage"}}}; }
};

inline constexpr EnumNames<Finding::Type, 7> finding_types{{"row_without_bytes", "bytes_without_row", "outside_paths",
                                                            "snapshot_without_entry", "role_differs",
                                                            "deletion_pending", "not_looked_at"}};
constexpr const auto& names_of(Finding::Type) { return finding_types; }

struct Census {
  std::vector<Finding> findings;
  std::size_t tables = 0;
  json::Nullable<json::Cursor> next;

  static json::About about() {
    return {.name = "Census", .notes = {{"tables", "How many were looked at, views and the trash included"}}};
  }
};

/// One page of a tenant's tables, in whichever namespace. The first page also has what concerns the whole tenant.
Result<Census> take_census(const Context& context, const PageRequest& request);

/// In the platform: what lies beside the tenants' roots, and belongs to none.
Result<Census> take_platform_census(const Context& platform);

}  // namespace carbon::catalog
