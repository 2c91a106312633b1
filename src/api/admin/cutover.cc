#include "admin/upstream_settings.h"
#include "api/admin/routes.h"
#include "base/text.h"
#include "cutover/discovery.h"
#include "cutover/handover.h"
#include "cutover/migration.h"
#include "cutover/rehearsal.h"
#include "cutover/settings.h"
#include "cutover/survey.h"
#include "cutover/tables.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace cutover_handlers {

using cutover::Session;
using cutover::ShownTable;

Result<ShownJob> start(const View& view, const cutover::Migration& request) {
  CARBON_ASSIGN(const jobs::Job job, cutover::start_migration(view.context(), request));
  return shown_job(view, job);
}

Result<catalog::ShownUpstream> set_upstream(Call& call, const json::Patch<catalog::Upstream>& update) {
  CARBON_ASSIGN(const catalog::TenantPtr tenant, cutover::set_upstream(call.service.front, call.context, update));
  return catalog::without_secrets(tenant->upstream.value());
}

struct Removal {
  std::optional<OneOf<"abandon">> entries;

  static About about() {
    return {.notes = {{"entries", "Go on although the upstream may still have entries for Carbon's tables"}}};
  }
};

Result<void> remove_upstream(const Context& context, const Parameters<Removal>& asked) {
  return cutover::remove_upstream(context,
                                  asked.entries ? cutover::Entries::abandoned : cutover::Entries::must_be_gone);
}

struct Places {
  Strings locations;
};

struct Space {
  catalog::Path space;
};

Result<void> bring_namespace(const Session& session, const Space& request) {
  CARBON_TRY(cutover::bring_namespace(session, request.space));
  return catalog::look_upstream(session.context, request.space);
}

Result<ShownTable> link(const Session& session, const cutover::LinkRequest& request) {
  CARBON_ASSIGN(const ObjectId table, cutover::map_table(session, request));
  return cutover::describe(session, table);
}

Result<Page<cutover::ShownIntent>> unanswered(const Session& session) {
  CARBON_ASSIGN(const auto intents, cutover::unknown_intents(session));
  Page<cutover::ShownIntent> page({});
  page.items.append_range(intents | std::views::transform(&cutover::Intent::shown));
  return page;
}

struct Keep {
  std::optional<cutover::Keep> keep;

  static About about() {
    return {.name = "Keep", .notes = {{"keep", "Whose version counts if the upstream's has moved"}}};
  }
};

Result<ShownTable> take(const Session& session, ObjectId table, const Keep& request) {
  CARBON_TRY(cutover::take(session, table, request.keep));
  return cutover::describe(session, table);
}

Result<ShownTable> give_back(const Session& session, ObjectId table, const Keep& request) {
  CARBON_TRY(cutover::give_back(session, table, request.keep));
  return cutover::describe(session, table);
}

struct Checked {
  Nullable<std::string> moved_to;

  static About about() {
    return {.notes = {{"moved_to", "The upstream's metadata file, if it has moved there since the cutover"}}};
  }
};

Result<Checked> check(const Session& session, ObjectId table) {
  CARBON_TRY(session.latest(table));
  CARBON_TRY(cutover::settle(session, table));
  CARBON_ASSIGN(const auto file, cutover::moved_since_cutover(session, table));
  return Checked{file};
}

struct Abandoned {
  std::int64_t abandoned = 0;
};

Result<Abandoned> abandon(const Session& session, ObjectId table) {
  CARBON_ASSIGN(const std::int64_t count, cutover::abandon(session, table));
  return Abandoned{count};
}

}  // namespace cutover_handlers
// NOLINTEND(misc-use-internal-linkage)

/// Only those who manage tenants get one.
template <>
struct Argument<cutover::Session> {
  static Result<cutover::Session> of(Arguments& from) {
    return from.call.service.front.open_as_manager(from.call.context);
  }
};

void add_cutover_routes(const Scope& platform, const Scope& tenant) {
  using namespace cutover_handlers;
  Scope large = platform;
  large.max_body_bytes = SIZE_MAX;
  large.add(
      {"POST", "/cutovers", "cutover.start", "startCutover", "Start a step of a migration, as a job of the server's"},
      start);
  tenant.add({"PATCH", "/upstream", "upstream.set", "setUpstream",
              "Set the given fields of the tenant's upstream, once it has answered under them"},
             set_upstream, foreign);
  tenant.add({"DELETE", "/upstream", "upstream.remove", "removeUpstream",
              "Stop using the upstream, once it has none of the tenant's tables"},
             remove_upstream);

  const Scope steps{tenant.endpoints, tenant.path + "/cutover", tenant.into};
  steps.add(
      {"POST", "/browse", "cutover.browse", "browseUpstream", "What the upstream has directly in a namespace"},
      [](const Session& session, const cutover::Browse& request) { return browse(*session.upstream, request); },
      foreign_query);
  steps.add(
      {"POST", "/inspect", "cutover.inspect", "inspectUpstream",
       "An upstream table's locations, and what Carbon would refuse or lose of it"},
      [](const Session& session, const cutover::Inspect& request) { return inspect(*session.upstream, request); },
      foreign_query);
  steps.add({"POST", "/locations", "cutover.authorize", "authorizeLocations", "Authorize each place for one table"},
            [](const Session& session, const Places& places) {
              return cutover::authorize_locations(session.context, places.locations);
            });
  steps.add({"POST", "/withhold", "cutover.withhold", "withholdLocations",
             "Take from the tenant's paths each place at which it has no table"},
            [](const Session& session, const Places& places) {
              return cutover::withhold_locations(session.context, places.locations);
            });
  steps.add({"POST", "/namespaces", "cutover.bring-namespace", "bringNamespace",
             "Make an upstream's namespace here, with its properties"},
            bring_namespace, foreign);
  steps.add({"POST", "/tables", "cutover.link", "linkTable", "Front an upstream's table or view; harmless to repeat"},
            cutover_handlers::link, foreign);
  steps.add({"GET", "/tables", "cutover.list", "listCutoverTables",
             "The tenant's tables and views, and which catalog has each", "tables"},
            cutover::list_tables);
  steps.add({"GET", "/bypasses", "cutover.bypasses", "listBypasses",
             "Changes that reached the upstream without passing Carbon, oldest first", "bypasses"},
            cutover::list_bypasses);
  steps.add({"GET", "/unanswered", "cutover.unanswered", "listUnanswered",
             "Commits that were sent to the upstream, and may land yet", "commits"},
            unanswered);
  steps.add({"POST", "/rehearse", "cutover.rehearse", "rehearseRollback", "Try a rollback on probe tables"},
            cutover::rehearse, foreign);
  steps.add(
      {"POST", "/withdraw", "cutover.withdraw", "withdrawRemains",
       "Drop, without a purge, what the upstream has of tables since dropped or renamed here", "problems"},
      [](const Session& session, const Keep& request) {
        return cutover::withdraw_stale_entries(session, request.keep);
      },
      foreign);
  steps.add({"POST", "/tables/{id}/take", "cutover.take", "takeTable",
             "Cut one table over, and remove the upstream's entry; harmless to repeat"},
            take, foreign);
  steps.add({"POST", "/tables/{id}/return", "cutover.return", "returnTable", "Roll one table back; harmless to repeat"},
            give_back, foreign);
  steps.add({"POST", "/tables/{id}/check", "cutover.check", "checkAtUpstream",
             "Look at the table at the upstream, and settle its unanswered commits"},
            check, foreign);
  steps.add({"POST", "/tables/{id}/forget", "cutover.forget", "forgetTable",
             "Stop fronting a table, and leave it at the upstream"},
            cutover::forget_table);
  steps.add(
      {"POST", "/tables/{id}/abandon", "cutover.abandon", "abandonCommits", "Give up the table's unanswered commits"},
      abandon, foreign);
}

}  // namespace carbon::api::admin
