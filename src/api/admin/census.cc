#include "tables/census.h"

#include "api/admin/routes.h"
#include "base/text.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace census_handlers {

/// A file's name can be any bytes.
catalog::Census made_printable(catalog::Census census) {
  for (catalog::Finding& finding : census.findings)
    finding = {finding.type, printable(finding.object), printable(finding.message)};
  return census;
}

}  // namespace census_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_census_routes(const Scope& platform, const Scope& tenant) {
  using namespace census_handlers;
  platform.add({"GET", "/census", "census.take", "takePlatformCensus",
                "Find files beside the tenants' roots that belong to none"},
               [](const Context& context) { return catalog::take_platform_census(context).transform(made_printable); });
  tenant.add({"GET", "/census", "census.take", "takeCensus",
              "Hold the tenant against its storage, ledger and the role template (operators only)"},
             [](const Context& context, const PageRequest& page) {
               return catalog::take_census(context, page).transform(made_printable);
             });
}

}  // namespace carbon::api::admin
