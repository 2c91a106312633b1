#pragma once

#include "auth/view.h"
#include "syncs/sync.h"

namespace carbon::syncs {

/// A sync runs as the principal who made it, with the rights that they have at the time. They can see and steer it, and
/// so can whoever has CONNECTION_MANAGE on the tenant.

struct NewSync {
  std::string name;
  Definition definition;

  Result<void> validate() { return definition.validate(); }
  static json::About about() { return {.name = "NewSync", .flat = "definition"}; }
};

/// Refuses at once what its first run would stop at. It makes the namespace if that is missing.
Result<Sync> create_sync(const catalog::Context& context, const Options& options, const NewSync& request);

/// An error or a note can quote a row, so only its owner and the role `admin` are given their words.
Result<Sync> find_sync(const catalog::Context& context, const std::string& name);
Result<std::vector<Sync>> list_syncs(const catalog::Context& context);

enum class Steering : std::uint8_t {
  pause,
  resume,  ///< it runs at once, and accepts what others have written to its tables
  recopy,  ///< it also takes the origin's tables and columns as they are now
};
Result<Sync> steer_sync(const catalog::Context& context, const std::string& name, Steering steering);

/// Its tables stay. It waits some seconds for its slot to be dropped, and fails with unavailable if that has not been
/// done yet; the sync then stays, and goes on trying. With `force` it is forgotten at once, slot or not.
Result<void> delete_sync(const catalog::Context& context, const std::string& name, bool force);

/// Fails with not_empty while the connection has a sync, whose slot nobody could drop any more.
Result<void> check_has_no_sync(const catalog::Context& context, const std::string& connection);

/// For the metrics: those of all tenants, without their definitions and positions.
Result<std::vector<Sync>> read_health(database::Database& database);

}  // namespace carbon::syncs
