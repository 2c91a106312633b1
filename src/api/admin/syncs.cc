#include "syncs/syncs.h"

#include "api/admin/routes.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace sync_handlers {

struct Sync {
  struct Table {
    std::string name;
    Nullable<std::string> table_id;
  };
  std::string name;
  syncs::Definition definition;
  std::string owner;
  OneOf<"copying following failing paused stopped deleting"> state;
  Nullable<Time> current_at;
  Nullable<std::int64_t> lag_seconds;
  Text slot;
  Nullable<std::int64_t> slot_bytes;
  Nullable<std::string> error;
  Nullable<std::string> note;
  std::vector<Table> tables;
  Time created_at;
  Time seen_at;

  static About about() {
    return {.name = "Sync",
            .flat = "definition",
            .notes = {{"state", "One that is failing tries again by itself; one that is stopped waits for a person"},
                      {"current_at", "Its tables have all that the origin had then; null before the first copy"},
                      {"seen_at", "The server's time when it was asked"},
                      {"slot_bytes", "How much of its log the origin keeps for the sync's slot"}}};
  }
};

std::string_view state_of(const syncs::Sync& sync) {
  if (sync.state != syncs::State::active) return syncs::state_names[sync.state];
  if (sync.error) return "failing";
  return sync.wants_copy ? "copying" : "following";
}

Sync shown(std::int64_t now_ms, const syncs::Sync& sync) {
  Sync out{sync.name,
           sync.definition,
           sync.owner,
           state_of(sync),
           sync.current_ms,
           sync.current_ms.transform([&](std::int64_t ms) { return std::max<std::int64_t>(now_ms - ms, 0) / 1000; }),
           sync.position.slot,
           sync.slot_bytes,
           sync.error,
           sync.note,
           {},
           sync.created_ms,
           now_ms};
  for (const syncs::Followed& table : sync.position.tables)
    out.tables.emplace_back(table.name, table.target.transform(tenancy::table_id_text));
  return out;
}

/// The time is taken before the use case, so that a run which that starts is no earlier.
auto showing(const Context& context) { return std::bind_front(shown, context.catalog().clock.now_ms()); }

Result<Sync> create(Call& call, const syncs::NewSync& request) {
  const auto show = showing(call.context);
  return syncs::create_sync(call.context, call.service.syncs, request).transform(show);
}

Result<Sync> get(const Context& context, const std::string& name) {
  const auto show = showing(context);
  return syncs::find_sync(context, name).transform(show);
}

Result<std::vector<Sync>> list(const Context& context) {
  CARBON_ASSIGN(const std::vector<syncs::Sync> all, syncs::list_syncs(context));
  return std::vector(std::from_range, std::views::transform(all, showing(context)));
}

template <syncs::Steering steering>
Result<Sync> steer(const Context& context, const std::string& name) {
  const auto show = showing(context);
  return syncs::steer_sync(context, name, steering).transform(show);
}

struct Force {
  bool force = false;

  static About about() {
    return {.defaults = "force", .notes = {{"force", "Forget it, and leave its slot at the origin"}}};
  }
};

Result<void> erase(const Context& context, const std::string& name, const Parameters<Force>& given) {
  return syncs::delete_sync(context, name, given.force);
}

}  // namespace sync_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_sync_routes(const Scope& tenant) {
  using namespace sync_handlers;
  using enum syncs::Steering;
  const std::string one = "/syncs/{name}";
  tenant.add({"POST", "/syncs", "sync.create", "createSync",
              "Keep tables equal to a connection's, or load a prefix regularly"},
             sync_handlers::create, foreign);
  tenant.add({"GET", "/syncs", "sync.list", "listSyncs", "The caller's syncs; with CONNECTION_MANAGE, all", "syncs"},
             sync_handlers::list);
  tenant.add({"GET", one, "sync.get", "getSync", "Its state, its lag and its last error"}, sync_handlers::get);
  tenant.add({"POST", one + "/pause", "sync.pause", "pauseSync", "Let it commit nothing more"},
             steer<syncs::Steering::pause>);
  tenant.add({"POST", one + "/resume", "sync.resume", "resumeSync", "Have it go on, and run now"}, steer<resume>);
  tenant.add(
      {"POST", one + "/recopy", "sync.recopy", "recopySync", "Copy its tables again, as the origin has them now"},
      steer<recopy>);
  tenant.add({"DELETE", one, "sync.delete", "deleteSync", "Delete it and drop its slot; its tables stay"},
             sync_handlers::erase, foreign);
}

}  // namespace carbon::api::admin
