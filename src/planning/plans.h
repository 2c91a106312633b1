#pragma once

#include <map>

#include "auth/context.h"
#include "planning/options.h"

/// Plans as the database has them, so any replica can answer for any.
namespace carbon::planning {

enum class State : std::uint8_t { submitted, completed, failed, cancelled };
inline constexpr EnumNames<State, 4> state_names{{"submitted", "completed", "failed", "cancelled"}};

struct Plan {
  TenantId tenant;
  Uuid id;
  State state = State::submitted;
  std::int64_t pages = 0;
  std::optional<Error> fault;
  std::string tasks;  ///< of a completed one, the page that was asked for: fields of a JSON object
};

/// An id whose second half follows from its first, the caller and the table. So it fits nobody else, and can be known
/// again even if the plan was never stored.
Uuid new_plan_id(const catalog::Context& context, ObjectId table);
/// Nothing unless it is such an id.
std::optional<Uuid> own_plan_id(const catalog::Context& context, ObjectId table, std::string_view text);

class Plans {
 public:
  Plans(catalog::Catalog& catalog, const Options& options);

  /// Stores the plan as it is now, and more of its pages, which are compressed. Fails with canceled if the stored one
  /// has ended, and with too_large if the tenant has no room.
  Result<void> store(const Plan& plan, const std::map<std::int64_t, std::string>& pages);
  /// Nothing if it was never stored or has expired.
  Result<std::optional<Plan>> find(TenantId tenant, Uuid id, std::int64_t page);
  Result<void> cancel(TenantId tenant, Uuid id);
  /// Call before storing one that is still being worked on. A cancellation ends the lease.
  Result<jobs::LeasePtr> hold(TenantId tenant, Uuid id);

 private:
  Result<void> fail_as_lost(const jobs::Job& lapsed);
  Result<void> delete_expired();

  catalog::Catalog& catalog_;
  const Options& options_;
};

/// Deletes the tenant's completed plans, which have files' bounds in them and do not say of which table.
Result<void> forget_plans(database::Database& database, TenantId tenant);

}  // namespace carbon::planning
