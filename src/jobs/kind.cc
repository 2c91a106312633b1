#include "jobs/kind.h"

#include "base/text.h"

namespace carbon::jobs {

Finder Finder::any(database::Literal rows, std::function<std::int64_t()> age) {
  return {concat("SELECT '", TenantId().hex(), "' AS tenant_id, '' AS job_key WHERE EXISTS (SELECT 1 FROM ", rows.text,
                 ")"),
          std::move(age)};
}

Finder Finder::each(database::Literal key, database::Literal rows) {
  return {concat("SELECT '", TenantId().hex(), "' AS tenant_id, ", key.text, " AS job_key FROM ", rows.text)};
}

}  // namespace carbon::jobs
