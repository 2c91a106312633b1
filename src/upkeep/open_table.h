#pragma once

#include "auth/context.h"
#include "iceberg/table_metadata.h"
#include "planning/manifests.h"
#include "upkeep/policy.h"

namespace carbon::upkeep {

/// A table at one version, as upkeep works on it.
struct OpenTable {
  /// A live table on which the caller has the privilege.
  static Result<OpenTable> open(const catalog::Context& context, ObjectId id, access::Privilege needed,
                                const Options& options, Guard still_wanted);

  /// The job's table, as the maintenance principal. Fails with canceled if that cannot see it.
  static Result<OpenTable> open(catalog::Catalog& catalog, jobs::Lease& lease, const Options& options);

  /// They never come from the cache, which would hide that a file has been damaged.
  Result<iceberg::Manifests> manifests() const { return planning::manifests_of(context, table, nullptr, still_wanted); }
  std::int64_t now_ms() const { return context.catalog().clock.now_ms(); }
  /// By its id, so that it is the same table whatever is renamed meanwhile.
  catalog::TableName name() const { return {context.tenant().coordinates().opaque_namespace(), table->id_text()}; }

  catalog::Context context;
  catalog::TablePtr table;
  catalog::MetadataPtr stored;
  catalog::ParsedPtr metadata;
  Policy policy;
  Guard still_wanted;
  const jobs::Lease* lease = nullptr;  ///< of a run that may delete files
};

}  // namespace carbon::upkeep
