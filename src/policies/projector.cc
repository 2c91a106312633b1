#include "policies/projector.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/log.h"
#include "base/text.h"
#include "iceberg/table_metadata_json.h"
#include "policies/build.h"
#include "policies/layout.h"
#include "policies/places.h"
#include "tables/load.h"

namespace carbon::policies {
namespace {

/// Of a request `d`: it has not been used since `$1` and is not being built, or its table has been dropped.
constexpr std::string_view is_idle =
    "(used_ms < $1 AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.tenant_id = d.tenant_id AND j.attempt = d.turn"
    " AND j.object_id = d.table_id AND j.state = 'running') OR NOT EXISTS"
    " (SELECT 1 FROM tables t WHERE t.tenant_id = d.tenant_id AND t.id = d.table_id AND stage = 'live'))";

sql::Options for_builds(sql::Options engines, const Options& options) {
  engines.duckdb_sessions = std::min(engines.duckdb_sessions, options.max_running_builds);
  engines.spark_sessions = std::min(engines.spark_sessions, options.max_running_builds);
  return engines;
}

bool is_young_enough(const Projection& projection, const catalog::Table& table, std::int64_t max_seconds,
                     std::int64_t now_ms) {
  // With another schema, the policy may no longer fit.
  return max_seconds > 0 && projection.basis.uuid == table.uuid &&
         projection.basis.outline_digest == table.facts.outline_digest &&
         projection.stale_ms >= now_ms - (max_seconds * 1000);
}

std::string progress_of(const std::optional<jobs::Job>& build, const ProjectionPtr& last, std::int64_t now_ms) {
  if (!build || build->state != jobs::State::running) return "is waiting for its turn to be built";
  const std::string before = last ? fmt::format(", and the last build took {} s", last->build_ms / 1000) : "";
  const json::Value* written = build->progress.if_contains("written_bytes");
  return fmt::format("has been in the making for {} s, with {} bytes written{}", (now_ms - *build->started_ms) / 1000,
                     written != nullptr ? written->as_int64() : 0, before);
}

}  // namespace

Projector::Projector(catalog::Catalog& catalog, sql::StatementRunner& statements, iceberg::ManifestCache& manifests,
                     const Options& options)
    : catalog_(catalog),
      statements_(statements),
      manifests_(manifests),
      options_(options),
      engine_options_(for_builds(statements.options(), options)) {
  catalog.resolver = this;
  catalog.participants.emplace_back(std::bind_front(follow_commit, options));
  projections().add_to(catalog.registry);
  catalog.registry.add_table("demands", {{"table", "table_id"}});
  add_place_sweep(catalog);
  catalog.jobs.add({.name = build_kind,
                    .run = std::bind_front(&Projector::run_build, this),
                    .max_running = options.max_running_builds,
                    .max_running_per_tenant = (options.max_running_builds + 1) / 2,
                    .backoff = std::nullopt,
                    .needs_store = jobs::NeedsStore::of_tenant,
                    .rights = {{access::Privilege::catalog_manage_access, access::Privilege::catalog_manage_access}},
                    .history = 20});
  catalog.jobs.add({.name = "idle-projections",
                    .run = [this](jobs::Lease& lease) { return jobs::done(remove_idle(lease.job)); },
                    .finders = {{concat("SELECT tenant_id, '' AS job_key FROM demands d WHERE ", is_idle),
                                 [this] { return options_.projection_idle_seconds * 1000; }}},
                    .stops_while_paused = false});
}

void Projector::stop() {
  is_stopping_ = true;

  const std::scoped_lock lock(mutex_);
  waiters_.wake_all();
}

/// It is worked out once for each revision, so that a warm load parses nothing.
Result<Projector::RestrictedPtr> Projector::know(const catalog::View& view, ObjectId table) {
  const access::Actor& actor = view.actor();
  std::string name = concat(view.state().revision.token.raw(), table.raw(), view.context().caller().id().raw(),
                            actor.self.subject.raw());
  for (const SubjectId group : actor.self.groups) name += group.raw();
  if (actor.acting_for) name += actor.acting_for->subject.raw();
  for (const SubjectId group : actor.acting_for.value_or({}).groups) name += group.raw();
  if (RestrictedPtr found = known_.find(name)) return found;
  CARBON_ASSIGN(const access::Restriction restriction, catalog::restriction_of(view, table));
  auto made = std::make_shared<const Restricted>(restriction, restriction.key());
  known_.put(name, made, 4 * restriction.stored_text().size());
  return made;
}

Result<catalog::SubstitutePtr> Projector::resolve(const catalog::View& view, const catalog::View::Found& source) {
  const catalog::TablePtr& table = source.table;
  const catalog::Context& context = view.context();
  CARBON_ASSIGN(const RestrictedPtr known, know(view, table->id));
  if (!source.withheld.value().has(access::Privilege::table_read_data)) return outline_for(view, *table, *known);
  ProjectionPtr found = projections().named(view.state(), table->id, known->digest);
  const std::int64_t now_ms = catalog_.clock.now_ms();
  if (found && (found->is_current(view.state(), *table) || (context.awaited && found->seq >= context.awaited->seq) ||
                (found->mappings_stand(view.state()) &&
                 is_young_enough(*found, *table, known->restriction.max_staleness_seconds, now_ms)))) {
    if (now_ms - known->noted_ms >= std::min<std::int64_t>(10'000, options_.projection_idle_seconds * 100)) {
      known->noted_ms = now_ms;
      const std::scoped_lock lock(mutex_);
      used_.emplace(context.tenant().id, table->id, known->digest);
    }
    return found;
  }
  if (context.blocking() == Blocking::never) return would_block("the projection has to be asked for");
  return ask_for(view, *table, *known);
}

Result<Inputs> Projector::inputs_for(const catalog::View& view, const catalog::Table& table, const Restricted& known) {
  const catalog::Context& context = view.context();
  Result<Inputs> inputs = Inputs::of(context, view.state(), table, known.restriction);
  for (int tries = 0; failed_with(inputs, ErrorKind::commit_failed); ++tries) {
    CARBON_ASSIGN(const catalog::StatePtr later, catalog_.states.latest(context.tenant().id));
    if (tries == 100 || !later->table(table.id)) return unavailable("The table has just changed; try again");
    inputs = Inputs::of(context, *later, *later->table(table.id), known.restriction);
  }
  if (!failed_with(inputs, ErrorKind::bad_request)) return inputs;
  return forbidden("{} may not read {}, since {} cannot be applied. {}", context.caller().name,
                   view.name_of(table).text(), access::titles_of(known.restriction.policies), inputs.error().message);
}

Result<catalog::SubstitutePtr> Projector::outline_for(const catalog::View& view, const catalog::Table& table,
                                                      const Restricted& known) {
  const catalog::Context& context = view.context();
  if (context.blocking() == Blocking::never) return would_block("the table's metadata has to be read");
  CARBON_ASSIGN(const Inputs inputs, inputs_for(view, table, known));
  const Uuid version = Uuid::parse(to_hex(crypto::sha256(table.version.hex() + known.digest).substr(0, 16))).value();
  const std::string location = context.tenant().coordinates().projections(context.address().bucket) + "/outline";
  const catalog::Table shown{.id = table.id,
                             .location = location,
                             .locations = {location},
                             .metadata_file = concat(location, "/metadata/00000-", version.text(), ".metadata.json"),
                             .version = version};
  return std::make_shared<const catalog::Substitute>(catalog::Substitute{
      .shown = std::make_shared<const catalog::Table>(shown),
      .outline = std::make_shared<const catalog::Metadata>(
          version, shown.metadata_file,
          iceberg::serialize(outline_of(*inputs.source, inputs.schema, known.restriction, location)))});
}

Failure Projector::ask_for(const catalog::View& view, const catalog::Table& table, const Restricted& known) {
  const catalog::Context& context = view.context();
  const std::string name = view.name_of(table).text();
  auto awaited = std::exchange(context.awaited, std::nullopt)
                     .value_or({table.id, "", view.state().revision.seq, catalog_.clock.now_ms()});
  CARBON_TRY(inputs_for(view, table, known));
  if (context.platform().setup().settings.paused)
    return not_ready("The projection of {} is not there, and none is built until `carbon resume`", name);
  const BuildKey key{context.tenant().id, table.id, known.digest};
  const std::int64_t now_ms = catalog_.clock.now_ms();
  CARBON_TRY(catalog_.database.write(want(key, known.restriction, now_ms)).transform_error([](Error error) {
    return Error{ErrorKind::unavailable, std::move(error.message)};
  }));
  catalog_.jobs.wake();
  CARBON_ASSIGN(const std::optional<BuildRequest> request, find_request(catalog_.database, key));
  if (request && request->failed_ms > now_ms - (options_.projection_retry_seconds * 1000)) {
    return not_ready("The projection of {} is not there. {}; `carbon policy projections` shows an access manager more",
                     name, request->fault->shown);
  }
  CARBON_ASSIGN(const std::optional<jobs::Job> job, find_build_job(catalog_.database, key));
  awaited.table = table.id;
  awaited.key = known.digest;
  if (!is_stopping_ && now_ms < awaited.since_ms + (options_.projection_wait_seconds * 1000)) context.awaited = awaited;
  return not_ready("The projection of {} {}; try again", name,
                   progress_of(job, projections().named(view.state(), table.id, known.digest), now_ms));
}

Result<jobs::Next> Projector::run_build(jobs::Lease& lease) {
  Result<jobs::Next> next = build(
      {catalog_, options_, sessions_, statements_.addresses(), engine_options_.statement_seconds, manifests_}, lease);
  std::ignore = wake_waiters();  // or else the next poll does
  return next;
}

void Projector::await(TenantId tenant, const catalog::Context::Awaited& awaited, Waiters::Resume resume) {
  const Uuid id = Uuid::random();
  const Instant until = this_instant() + std::chrono::seconds(options_.projection_wait_seconds) -
                        std::chrono::milliseconds(catalog_.clock.now_ms() - awaited.since_ms - 1);
  const std::scoped_lock lock(mutex_);
  if (is_stopping_) return resume();
  waiting_[id] = {{tenant, awaited.table, awaited.key}, awaited, until};
  waiters_.add(id, until, std::move(resume));
}

Result<bool> Projector::is_over(const Waiting& waiting) {
  if (this_instant() > waiting.until) return true;
  CARBON_ASSIGN(const catalog::StatePtr state, catalog_.states.latest(waiting.key.tenant));
  const catalog::TablePtr table = state->table(waiting.key.table);
  const ProjectionPtr found = projections().named(*state, waiting.key.table, waiting.key.digest);
  if (!table || (found && (found->seq >= waiting.awaited.seq || found->is_current(*state, *table)))) return true;
  CARBON_ASSIGN(const std::optional<BuildRequest> request, find_request(catalog_.database, waiting.key));
  return !request || request->failed_ms >= waiting.awaited.since_ms;
}

Result<void> Projector::wake_waiters() {
  std::unique_lock lock(mutex_);
  const std::map<Uuid, Waiting> all = waiting_;
  lock.unlock();
  for (const auto& [id, waiting] : all) {
    CARBON_ASSIGN(const bool over, is_over(waiting));
    if (!over) continue;
    const std::scoped_lock again(mutex_);
    waiting_.erase(id);
    waiters_.wake(id);
  }
  return {};
}

Result<void> Projector::store_uses() {
  std::unique_lock lock(mutex_);
  const std::set<BuildKey> used = std::exchange(used_, {});
  lock.unlock();
  for (const BuildKey& key : used) CARBON_TRY(catalog_.database.write({note_use(key, catalog_.clock.now_ms())}));
  return {};
}

Result<void> Projector::poll() {
  sessions_.end_idle();
  CARBON_TRY(store_uses());
  return wake_waiters();
}

Result<void> Projector::remove_idle(const jobs::Job& job) {
  static const char* const sql = database::intern(
      concat("SELECT table_id, digest FROM demands d WHERE tenant_id = $2 AND ", is_idle, " LIMIT 100"));
  return catalog_.states.change(job.tenant, [&](catalog::Draft& draft) -> Result<void> {
    const std::int64_t since_ms = draft.now_ms() - (options_.projection_idle_seconds * 1000);
    CARBON_ASSIGN(const database::Rows idle, draft.transaction().run({sql, {since_ms, job.tenant}}));
    for (const database::Row& row : idle) withdraw(draft, {job.tenant, row[0].id<ObjectId>(), row[1].text()}, "idle");
    return {};
  });
}

}  // namespace carbon::policies
