#pragma once

#include <map>

#include "auth/context.h"
#include "auth/restrictions.h"
#include "iceberg/schema_index.h"

namespace carbon::policies {

/// The tables that a projection is made from, at one revision.
struct Inputs {
  /// Fails with bad_request, and the reason, if the restriction cannot be applied to them. Fails with commit_failed if
  /// one has moved on from the state.
  static Result<Inputs> of(const catalog::Context& context, const catalog::State& state, const catalog::Table& table,
                           const access::Restriction& restriction);

  catalog::ParsedPtr source;
  iceberg::SchemaIndex schema;
  std::map<ObjectId, iceberg::Schema> mapping_schemas;
  json::Object pinned_mappings;  ///< each one's metadata as text, by its id
};

}  // namespace carbon::policies
