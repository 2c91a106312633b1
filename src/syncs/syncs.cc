#include "syncs/syncs.h"

#include <thread>

#include "auth/authentication.h"
#include "base/codec.h"
#include "base/text.h"
#include "jobs/queue.h"
#include "loading/sources.h"
#include "syncs/copies.h"
#include "syncs/slots.h"
#include "tables/namespaces.h"
#include "tenancy/locations.h"

namespace carbon::syncs {
namespace {

using namespace std::chrono_literals;
using access::Privilege;

constexpr auto deletion_wait = 15s;

bool is_steered_by(const catalog::View& view, const Sync& sync) {
  return sync.owner_id == view.context().caller().id() || view.decide({}).held.has(Privilege::connection_manage);
}

Sync as_seen_by(const catalog::View& view, Sync sync) {
  const catalog::SubjectPtr admins = view.state().subject_named(identity::SubjectType::role, access::admin_role);
  if (sync.owner_id == view.context().caller().id() || access::is_in_role(view.state(), view.actor(), admins->id))
    return sync;
  if (sync.error) sync.error = "It has failed; its owner is told why";
  sync.note.reset();
  return sync;
}

database::Statement select_named(TenantId tenant, const std::string& name) {
  return {mapping().select(" AND name = $2"), {tenant, is_slug(name) ? name : ""}};
}

Result<Sync> sync_in(const catalog::View& view, const std::string& name, const Result<database::Rows>& rows) {
  CARBON_ASSIGN(std::optional<Sync> sync, mapping().read_one(rows));
  if (!sync || !is_steered_by(view, *sync)) return not_found("There is no sync {}", name);
  sync->tenant = view.context().tenant().id;
  return *std::move(sync);
}

/// Its job runs now, or again.
void record_and_run(catalog::Change& change, const Sync& sync, std::string type) {
  change.record(
      {.type = std::move(type),
       .object_id = sync.name,
       .detail = {
           {"mode", mode_names[sync.definition.mode]}, {"from", sync.definition.from}, {"to", sync.definition.to}}});
  change.draft().write(jobs::enqueue({sync.tenant, sync_kind, sync.id.hex()}, change.draft().now_ms()));
}

Result<void> check_origin(const catalog::View& view, Sync& sync) {
  CARBON_ASSIGN(const connections::Origin::Login login, login_of(view, sync, {}));
  sync.connection = view.state().foreign_named({}, sync.definition.origin().front())->id;
  CARBON_ASSIGN(const auto origin, connections::Origin::open(login));
  if (sync.definition.mode == Mode::cdc) {
    CARBON_TRY(check_streams(dynamic_cast<connections::PostgresSession&>(*origin)));
    CARBON_TRY(open_replication(login).transform_error([](const Error& error) {
      return Error{ErrorKind::bad_request,
                   error.message + ". The mode cdc needs a user with REPLICATION, and no pooler in between"};
    }));
  }
  CARBON_TRY(tables_to_copy(view, sync, *origin, Published::not_yet));
  for (const std::string& name : sync.definition.except) {
    CARBON_ASSIGN(const auto listed, origin->tables(sync.definition.origin()[1], name));
    if (listed.empty()) return bad_request("{} has no table {} to leave out", sync.definition.from, name);
  }
  return {};
}

Result<void> claim_namespace(const catalog::Context& context, const catalog::Path& space, bool creates_tables) {
  for (auto end = space.begin(); end++ != space.end();) {
    CARBON_ASSIGN(const catalog::View view, context.view());
    if (const catalog::Path part(space.begin(), end); !view.space_at(part))
      CARBON_TRY(catalog::create_namespace(context, part, {}));
  }
  CARBON_ASSIGN(const catalog::View view, context.view());
  for (const Privilege needed : {Privilege::table_create, Privilege::table_write_data})
    CARBON_TRY(view.find_namespace(space, creates_tables ? std::optional(needed) : std::nullopt));
  return {};
}

void accept_writes(const catalog::State& state, Sync& sync) {
  for (Followed& table : sync.position.tables) {
    if (const catalog::TablePtr target = state.table(table.target.value_or({})))
      table.written_ms = target->facts.written_ms;
  }
}

}  // namespace

Result<Sync> create_sync(const catalog::Context& context, const Options& options, const NewSync& request) {
  if (!is_slug(request.name))
    return bad_request("A sync's name is 1 to 63 lower-case letters, digits, dashes and underscores");
  const identity::Caller& caller = context.caller();
  if (caller.claims.mandate)
    return forbidden("A sync runs for as long as it exists, so it cannot be made for another person");
  Sync sync{.tenant = context.tenant().id,
            .name = request.name,
            .definition = request.definition,
            .owner_id = caller.id(),
            .owner = caller.name,
            .claims = catalog::stored_claims(caller),
            .created_ms = context.catalog().clock.now_ms()};
  const auto check_room = [&](const Result<database::Rows>& names) -> Result<void> {
    CARBON_TRY(names);
    if (std::ranges::any_of(*names, [&](const database::Row& row) { return row[0].text() == sync.name; }))
      return already_exists("There is a sync {} already", sync.name);
    if (std::ssize(*names) < options.max_tenant_syncs) return {};
    return too_large("The tenant has too many syncs: the limit max_tenant_syncs is {}", options.max_tenant_syncs);
  };
  const database::Statement select_names{"SELECT name FROM syncs WHERE tenant_id = $1", {sync.tenant}};
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(check_room(context.catalog().database.read(select_names)));

  catalog::Path space = sync.definition.target();
  const bool is_of_files = sync.definition.mode == Mode::files;
  if (is_of_files) {
    CARBON_ASSIGN(const std::string place, tenancy::clean_location(sync.definition.from));
    CARBON_TRY(loading::find_source(view, place));
    space.pop_back();
  } else {
    CARBON_TRY(check_origin(view, sync));
  }
  CARBON_TRY(claim_namespace(context, space, !is_of_files && !sync.definition.replace));

  CARBON_TRY(context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_TRY(check_room(change.draft().transaction().run(select_names)));
    if (!is_of_files && !change.state().foreign(sync.connection)) return not_found("Its connection has been deleted");
    change.draft().write(mapping().store(sync.tenant, sync));
    record_and_run(change, sync, "sync.created");
    return {};
  }));
  return sync;
}

Result<Sync> find_sync(const catalog::Context& context, const std::string& name) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(Sync sync,
                sync_in(view, name, context.catalog().database.read(select_named(context.tenant().id, name))));
  return as_seen_by(view, std::move(sync));
}

Result<std::vector<Sync>> list_syncs(const catalog::Context& context) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(
      std::vector<Sync> all,
      mapping().read_all(context.catalog().database.read({mapping().select(" ORDER BY name"), {context.tenant().id}})));
  std::erase_if(all, [&](const Sync& sync) { return !is_steered_by(view, sync); });
  for (Sync& sync : all) sync = as_seen_by(view, std::move(sync));
  return all;
}

Result<Sync> steer_sync(const catalog::Context& context, const std::string& name, Steering steering) {
  return context.change<Sync>([&](catalog::Change& change) -> Result<Sync> {
    CARBON_ASSIGN(Sync sync,
                  sync_in(change, name, change.draft().transaction().run(select_named(context.tenant().id, name))));
    if (sync.state == State::deleting) return bad_request("The sync {} is being deleted", name);
    if (steering == Steering::recopy && sync.definition.mode == Mode::files)
      return bad_request("A sync of files loads each once; to load all again, drop its table");
    sync.state = steering == Steering::pause ? State::paused : State::active;
    sync.wants_copy = sync.wants_copy || steering == Steering::recopy;
    if (steering != Steering::pause) {
      sync.error.reset();
      accept_writes(change.state(), sync);
    }
    const Uuid before = std::exchange(sync.version, Uuid::random());
    CARBON_TRY(advance(change.draft(), sync, before));
    constexpr std::array events{"sync.paused", "sync.resumed", "sync.recopied"};
    record_and_run(change, sync, events.at(std::to_underlying(steering)));
    return as_seen_by(change, std::move(sync));
  });
}

Result<void> delete_sync(const catalog::Context& context, const std::string& name, bool force) {
  CARBON_TRY(context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(Sync sync,
                  sync_in(change, name, change.draft().transaction().run(select_named(context.tenant().id, name))));
    sync.state = State::deleting;
    sync.error.reset();
    const Uuid before = std::exchange(sync.version, Uuid::random());
    CARBON_TRY(advance(change.draft(), sync, before));
    if (force || sync.definition.mode != Mode::cdc) change.draft().write({mapping().erase_one, {sync.tenant, sync.id}});
    record_and_run(change, sync, "sync.deleted");
    return {};
  }));
  context.catalog().jobs.wake();
  for (const Instant end = this_instant() + deletion_wait;; std::this_thread::sleep_for(50ms)) {
    const Result<Sync> left = find_sync(context, name);
    if (failed_with(left, ErrorKind::not_found) || (left && left->state != State::deleting)) return {};
    CARBON_TRY(left);
    if (!left->error && this_instant() < end) continue;
    return unavailable(
        "The slot of the sync {} has not been dropped yet, and Carbon goes on trying. {}. With force it gives up, and "
        "leaves the slots named {}_... to you",
        name, left->error.value_or("The origin has not answered"), left->own_name());
  }
}

Result<void> check_has_no_sync(const catalog::Context& context, const std::string& connection) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const catalog::ForeignPtr found, view.find_foreign({connection}, Privilege::connection_manage));
  CARBON_ASSIGN(const database::Rows rows,
                context.catalog().database.read({"SELECT name FROM syncs WHERE tenant_id = $1 AND connection_id = $2",
                                                 {context.tenant().id, found->id}}));
  if (rows.empty()) return {};
  return not_empty("The connection {} has the sync {}; delete that first", connection, rows[0][0].text());
}

Result<std::vector<Sync>> read_health(database::Database& database) {
  CARBON_ASSIGN(const database::Rows rows,
                database.read({"SELECT tenant_id, name, created_ms, state, current_ms, slot_bytes, CASE WHEN error IS "
                               "NOT NULL THEN '' END FROM syncs",
                               {}}));
  std::vector<Sync> all;
  all.reserve(rows.size());
  for (const database::Row& row : rows) {
    all.push_back({.tenant = row[0].id<TenantId>(),
                   .name = row[1].text(),
                   .created_ms = row[2].integer(),
                   .state = state_names.parse(row[3].text()).value(),
                   .current_ms = row[4].optional_integer(),
                   .slot_bytes = row[5].optional_integer(),
                   .error = row[6].optional_text()});
  }
  return all;
}

}  // namespace carbon::syncs
