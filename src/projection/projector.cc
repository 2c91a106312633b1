#include "projection/projector.h"

#include "base/log.h"
#include "base/text.h"
#include "catalog/load.h"
#include "projection/build.h"
#include "projection/fit.h"
#include "projection/places.h"

namespace carbon::projection {
namespace {

sql::Options for_builds(sql::Options engines, const Options& options) {
  engines.duckdb_sessions = std::min(engines.duckdb_sessions, options.max_running_builds);
  engines.spark_sessions = std::min(engines.spark_sessions, options.max_running_builds);
  return engines;
}

bool is_young_enough(const catalog::Projection& projection, const catalog::Table& table, std::int64_t max_seconds,
                     std::int64_t now_ms) {
  // With another schema, the policy may no longer fit.
  return max_seconds > 0 && projection.basis.uuid == table.uuid &&
         projection.basis.outline_digest == table.facts.outline_digest &&
         projection.stale_ms >= now_ms - (max_seconds * 1000);
}

std::string progress_of(const Demand& demand, const catalog::ProjectionPtr& last, std::int64_t now_ms) {
  if (!demand.started_ms) return "is waiting for its turn to be built";
  const std::string before = last ? fmt::format(", and the last build took {} s", last->build_ms / 1000) : "";
  return fmt::format("has been in the making for {} s, with {} bytes written{}", (now_ms - *demand.started_ms) / 1000,
                     demand.written_bytes, before);
}

}  // namespace

Projector::Projector(catalog::Catalog& catalog, sql::Junction& junction, iceberg::ManifestCache& manifests,
                     const Options& options)
    : catalog_(catalog),
      junction_(junction),
      manifests_(manifests),
      options_(options),
      engine_options_(for_builds(junction.options(), options)),
      pool_({.threads = options.max_running_builds,
             .threads_per_lane = (options.max_running_builds + 1) / 2,
             .waiting_per_lane = 64}) {}

void Projector::stop() {
  is_stopping_ = true;
  pool_.stop();
  const std::scoped_lock lock(mutex_);
  waiters_.wake_all();
}

/// It is worked out once for each revision, so that a warm load parses nothing.
Result<Projector::KnownPtr> Projector::know(const catalog::View& view, ObjectId table) {
  const access::Actor& actor = view.actor();
  std::string name = concat(view.state().revision.token.raw(), table.raw(), view.context().caller().id().raw(),
                            actor.self.subject.raw());
  for (const SubjectId group : actor.self.groups) name += group.raw();
  if (actor.acting_for) name += actor.acting_for->subject.raw();
  for (const SubjectId group : actor.acting_for.value_or({}).groups) name += group.raw();
  if (KnownPtr found = known_.find(name)) return found;
  CARBON_ASSIGN(const access::Restriction restriction, catalog::restriction_of(view, table));
  auto made = std::make_shared<const Known>(restriction, restriction.key());
  known_.put(name, made, 4 * restriction.stored_text().size());
  return made;
}

Result<catalog::ProjectionPtr> Projector::resolve(const catalog::View& view, const catalog::TablePtr& table) {
  const catalog::Context& context = view.context();
  CARBON_ASSIGN(const KnownPtr known, know(view, table->id));
  catalog::ProjectionPtr found = view.state().projection(table->id, known->digest);
  const std::int64_t now_ms = catalog_.clock.now_ms();
  if (found && (found->basis == catalog::Basis::of(*table) || (context.awaited && found->seq >= context.awaited->seq) ||
                is_young_enough(*found, *table, known->restriction.max_staleness_seconds, now_ms))) {
    if (now_ms - known->noted_ms >= std::min<std::int64_t>(10'000, options_.projection_idle_seconds * 100)) {
      known->noted_ms = now_ms;
      const std::scoped_lock lock(mutex_);
      used_[{context.tenant().id, table->id, known->digest}] = known;
    }
    return found;
  }
  if (context.blocking() == Blocking::never) return would_block("the projection has to be asked for");
  return ask_for(view, *table, *known);
}

Failure Projector::ask_for(const catalog::View& view, const catalog::Table& table, const Known& known) {
  const catalog::Context& context = view.context();
  const std::string name = view.name_of(table).text();
  auto awaited = std::exchange(context.awaited, std::nullopt)
                     .value_or({table.id, "", view.state().revision.seq, catalog_.clock.now_ms()});
  CARBON_ASSIGN(const auto stored, catalog_.metadata.get(context.tenant().id, table, Blocking::allowed));
  CARBON_ASSIGN(const catalog::ParsedPtr source, catalog::parsed_table(context, stored));
  CARBON_ASSIGN(const iceberg::SchemaIndex schema, iceberg::SchemaIndex::of(source->current_schema()));
  if (const Result<void> fits = check_fit(known.restriction, schema); !fits) {
    return forbidden("{} may not read {}, since {} cannot be applied. {}", context.caller().name, name,
                     access::titles_of(known.restriction.policies), fits.error().message);
  }
  if (context.platform().setup().settings.paused)
    return not_ready("The projection of {} is not there, and none is built until `carbon resume`", name);
  const DemandKey key{context.tenant().id, table.id, known.digest};
  const std::int64_t now_ms = catalog_.clock.now_ms();
  CARBON_ASSIGN(const database::Rows rows,
                catalog_.database.write_returning(want(key, known.restriction, options_, now_ms)));
  const Demand demand = demand_in(rows.at(0));
  if (demand.failed_ms > now_ms - (options_.projection_retry_seconds * 1000)) {
    return not_ready("The projection of {} is not there. {}; `carbon policy projections` shows an access manager more",
                     name, demand.fault->shown);
  }
  start(key);
  awaited.table = table.id;
  awaited.key = known.digest;
  if (!is_stopping_ && now_ms < awaited.since_ms + (options_.projection_wait_seconds * 1000)) context.awaited = awaited;
  return not_ready("The projection of {} {}; try again", name,
                   progress_of(demand, view.state().projection(table.id, known.digest), now_ms));
}

void Projector::start(const DemandKey& key) {
  const auto work = [this, key] {
    const Tools tools{catalog_,   options_,    sessions_, junction_.addresses(), engine_options_.statement_seconds,
                      manifests_, is_stopping_};
    // Until the server listens, no engine could call back.
    const Result<void> ran = without_exceptions([&] {
      return tools.addresses.embedded.empty() ? Result<void>()
                                              : build(tools, key).and_then([&] { return wake_waiters(); });
    });
    if (!ran) log::error("Cannot build a projection. " + ran.error().message);
    const std::scoped_lock lock(mutex_);
    busy_.erase(key);
  };
  const std::scoped_lock lock(mutex_);
  if (!busy_.contains(key) && pool_.submit(key.tenant.hex(), work)) busy_.insert(key);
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
  const catalog::ProjectionPtr found = state->projection(waiting.key.table, waiting.key.digest);
  if (!table || (found && (found->seq >= waiting.awaited.seq || found->basis == catalog::Basis::of(*table))))
    return true;
  CARBON_ASSIGN(const std::optional<Demand> demand, find_demand(catalog_.database, waiting.key));
  return !demand || demand->failed_ms >= waiting.awaited.since_ms;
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

/// One that was served although it is stale is built too, since it may not have been in use at the commit.
Result<void> Projector::store_uses() {
  std::unique_lock lock(mutex_);
  const std::map<DemandKey, KnownPtr> used = std::exchange(used_, {});
  lock.unlock();
  for (const auto& [key, known] : used) {
    const catalog::StatePtr state = catalog_.states.in_memory(key.tenant);
    const catalog::ProjectionPtr found = state ? state->projection(key.table, key.digest) : nullptr;
    const std::int64_t now_ms = catalog_.clock.now_ms();
    CARBON_TRY(catalog_.database.write(
        {found && found->stale_ms ? want(key, known->restriction, options_, now_ms) : note_use(key, now_ms)}));
  }
  return {};
}

Result<void> Projector::tend() {
  CARBON_TRY(store_uses());
  CARBON_ASSIGN(const std::vector<DemandKey> due, due_demands(catalog_));
  for (const DemandKey& key : due) start(key);
  return wake_waiters();
}

Result<void> Projector::sweep() {
  sessions_.end_idle();
  const std::int64_t since_ms = catalog_.clock.now_ms() - (options_.projection_idle_seconds * 1000);
  CARBON_ASSIGN(const std::vector<DemandKey> idle, idle_demands(catalog_.database, since_ms));
  for (const DemandKey& key : idle) {
    CARBON_TRY(catalog_.states.change(key.tenant, [&](catalog::Draft& draft) -> Result<void> {
      withdraw(draft, key, "idle");
      return {};
    }));
  }
  return sweep_places(catalog_);
}

}  // namespace carbon::projection
