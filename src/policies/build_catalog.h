#pragma once

#include "iceberg/table_commit.h"
#include "tables/load.h"

/// The catalog as a build's engine meets it: a source and its mapping tables to read, a target to write, and nothing
/// else.
namespace carbon::policies {

/// Carbon itself, in one tenant. It is no principal, so every other use case refuses it.
identity::Caller builder_in(TenantId tenant);

/// Fails with unauthenticated unless the token's session is running a build.
Result<identity::Caller> authenticate_builder(catalog::Catalog& catalog, std::string_view token, Blocking blocking);

/// With a key that writes the target, or reads any other.
Result<catalog::Loaded> load_for_build(const catalog::Context& context, std::string_view name);
/// No reader sees it until the build has ended well.
Result<catalog::Loaded> commit_for_build(const catalog::Context& context, std::string_view name,
                                         const iceberg::TableCommit& commit);

}  // namespace carbon::policies
