#include "tables/core.h"

#include "admin/tenants.h"
#include "auth/records.h"
#include "tables/expiry.h"

namespace carbon::catalog {

void add_core(Catalog& catalog) {
  add_records(catalog);
  add_tenant_clean_up(catalog);
  add_expiry(catalog);
}

}  // namespace carbon::catalog
