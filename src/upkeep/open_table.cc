#include "upkeep/open_table.h"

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

}  // namespace carbon::upkeep
