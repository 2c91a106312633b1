#pragma once

#include "cli/dotted_names.h"
#include "cutover/inventory.h"

/// The CSV file that says which of an upstream's tables are whose.
namespace carbon::cli {

using cutover::dotted;
using cutover::Inventory;
using cutover::Item;

struct MappingRow {
  std::string place;  ///< `FILE:LINE`
  catalog::TableName source;
  std::string tenant;
  json::Object request;  ///< what links it, but its kind
};

/// The rows that name a tenant. Any mistake fails the whole file.
Result<std::vector<MappingRow>> read_mapping(const std::string& file);
/// A row for each item, with no tenant.
std::string draft_mapping(const Inventory& inventory);

}  // namespace carbon::cli
