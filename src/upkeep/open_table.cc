#include "upkeep/open_table.h"

#include "auth/maintenance.h"
#include "tables/authority.h"
#include "upkeep/policies.h"

namespace carbon::upkeep {

Result<OpenTable> OpenTable::open(const catalog::Context& context, ObjectId id, access::Privilege needed,
                                  const Options& options, Guard still_wanted) {
  CARBON_TRY(catalog::look_upstream(context, catalog::Kind::table, {{}, tenancy::table_id_text(id)}));
  CARBON_ASSIGN(const catalog::View view, context.view());
  OpenTable opened{.context = context, .still_wanted = std::move(still_wanted)};
  CARBON_ASSIGN(opened.table, view.find_table(catalog::Kind::table, id, needed));
  CARBON_ASSIGN(opened.policy, read_policy(view, id, options));
  CARBON_ASSIGN(opened.stored, context.catalog().metadata.get(context.tenant().id, *opened.table, context.blocking()));
  CARBON_ASSIGN(opened.metadata, catalog::parsed_table(context, opened.stored));
  return opened;
}

Result<OpenTable> OpenTable::open(catalog::Catalog& catalog, jobs::Lease& lease, const Options& options) {
  CARBON_TRY(lease.verify());
  CARBON_ASSIGN(const catalog::Context context, catalog::as_maintenance(catalog, lease.job.tenant, lease.job.id));
  Result<OpenTable> opened =
      open(context, lease.job.object, access::Privilege::table_write_data, options, lease.guard());
  if (failed_with(opened, ErrorKind::no_such_table))
    return canceled("The table has been dropped, or {} has no grant on it", catalog::maintenance_name);
  if (opened) opened->lease = &lease;
  return opened;
}

}  // namespace carbon::upkeep
