#pragma once

#include <set>
#include <variant>

#include "tables/next_version.h"

/// Metadata that someone else has written. `deed` starts the errors, as in "Cannot register s3://...".
namespace carbon::catalog {

using AnyMetadata = std::variant<iceberg::TableMetadata, iceberg::ViewMetadata>;

Result<AnyMetadata> parse_metadata(Kind kind, const json::Value& value);
const std::string& uuid_of(const AnyMetadata& metadata);
const std::string& location_of(const AnyMetadata& metadata);
const Properties& properties_of(const AnyMetadata& metadata);
std::set<std::int64_t> snapshot_ids(const AnyMetadata& metadata);

/// Its location, and the properties that are locations.
std::vector<std::string> named_locations(const AnyMetadata& metadata);
/// Whether to go by the snapshots that have passed Carbon too. Any writer can make those name any place.
enum class Stamped : bool { left_out, believed };
/// Metadata does not list a table's former locations, but its older files show them.
std::set<std::string> former_locations(const AnyMetadata& metadata, Stamped stamped);

/// With Carbon's own key, so the caller must have checked that the file is the tenant's.
Result<json::Value> read_metadata_file(const Context& context, const std::string& file, std::string_view deed);

/// Makes it the version's metadata, and claims its locations, with those of `former` that are free.
Result<void> adopt(const View& view, NextVersion& next, AnyMetadata metadata, const std::string& file,
                   const std::set<std::string>& former, std::string_view deed);

/// Its snapshots have no ledger entries of their own, so the version's answers for them.
void trust_history(NextVersion& next, const AnyMetadata& metadata);

}  // namespace carbon::catalog
