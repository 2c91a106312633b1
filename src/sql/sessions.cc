#include "sql/sessions.h"

#include <algorithm>

#include "admin/grants.h"
#include "auth/maintenance.h"
#include "base/text.h"

namespace carbon::sql {
namespace {

std::string storage_url(const catalog::Context& context, const std::string& carbon_url) {
  if (context.tenant().storage == storage::builtin_name) return carbon_url;
  const storage::StoreAddress& address = context.address();
  return address.endpoint.empty() ? fmt::format("https://s3.{}.amazonaws.com", address.region)
                                  : std::string(address.endpoint);
}

SessionSetup setup_for(const catalog::Context& context, const Engine& engine, const Addresses& addresses,
                       std::string_view catalog_path) {
  const std::string& carbon_url = engine.is_embedded ? addresses.embedded : addresses.remote;
  const std::string prefix = context.tenant().coordinates().prefix();
  const std::string engine_url = concat(carbon_url, "/api/engine/", prefix);
  return {.engine = std::string(engine.name),
          .catalog_url = concat(carbon_url, catalog_path),
          .resolve_url =
              (catalog_path == builds_path ? concat(carbon_url, builds_path, "/v1/", prefix) : engine_url) + "/resolve",
          .engine_url = catalog_path == builds_path ? "" : engine_url,
          .warehouse = prefix,
          .bucket = context.address().bucket,
          .storage_url = storage_url(context, carbon_url),
          .max_manifest_bytes = context.limits().max_manifest_bytes};
}

/// As `current_user()` in a policy has it. Of a service and the person that it acts for, it is the person.
std::string user_name(const catalog::View& view) {
  const identity::Caller& caller = view.context().caller();
  const catalog::SubjectPtr user = view.state().subject(view.actor().acting_for.value_or(view.actor().self).subject);
  const bool is_principal = user && user->type == identity::SubjectType::principal;
  return is_principal ? user->name : caller.acting_for().value_or(caller.name);
}

}  // namespace

Sessions::~Sessions() {
  for (const Session& session : idle_) session.worker->dismiss();
}

Result<Session> Sessions::take(const catalog::Context& context, const Engine& engine, const Addresses& addresses) {
  SessionSetup setup = setup_for(context, engine, addresses, "/api/iceberg");
  CARBON_ASSIGN(const catalog::View view, context.view());
  setup.user = user_name(view);
  setup.maintains = catalog::is_maintainer(view);
  const auto may_read = [&](ObjectId id) {
    const catalog::TablePtr table = view.state().table(id);
    return table && catalog::shown_as_held(view.decide(table->target())).has(access::Privilege::table_read_data);
  };
  const auto is_fit = [&](const Session& warm) { return std::ranges::all_of(warm.cached_tables, may_read); };
  CARBON_ASSIGN(Session session, find_or_start(context, engine, std::move(setup), context.caller().id().hex(), is_fit));
  session.embedded_setup = setup_for(context, embedded_engine(), addresses, "/api/iceberg");
  session.embedded_setup.token = session.token.text;
  return session;
}

Result<Session> Sessions::take_for_build(const catalog::Context& context, const Engine& engine,
                                         const Addresses& addresses, ObjectId source) {
  return find_or_start(context, engine, setup_for(context, engine, addresses, builds_path), "build " + source.hex(),
                       [](const Session&) { return true; });
}

Result<Session> Sessions::find_or_start(const catalog::Context& context, const Engine& engine, SessionSetup setup,
                                        std::string_view whose, const std::function<bool(const Session&)>& is_fit) {
  std::string key =
      concat(setup.warehouse, whose, setup.user, " ", engine.name, setup.maintains ? "+" : "-", setup.storage_url);
  while (true) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find(idle_, key, &Session::key);
    if (found == idle_.end()) break;
    Session warm = std::move(*found);
    idle_.erase(found);
    lock.unlock();
    if (!warm.worker->has_died() && is_fit(warm)) return warm;
  }
  Session fresh{&engine, std::move(key), catalog::EngineToken::generate(context.tenant().id)};
  setup.token = fresh.token.text;
  CARBON_ASSIGN(fresh.worker, Worker::start(options_, std::move(setup)));
  return fresh;
}

void Sessions::give_back(Session session) {
  const Engine* engine = session.engine;
  session.last_used = this_instant();
  if (engine->is_embedded) session.idle_bytes = session.worker->memory_bytes();
  std::list<Session> ending;  // before the lock, since ending takes time
  const std::scoped_lock lock(mutex_);
  idle_.push_front(std::move(session));
  std::size_t count = 0;
  std::int64_t bytes = 0;
  for (auto next = idle_.begin(); next != idle_.end();) {
    const auto each = next++;
    if (each->engine != engine) continue;
    bytes += each->idle_bytes;
    if (++count > options_.*engine->warm_sessions || bytes > 2 * options_.duckdb_memory_bytes) {
      ending.splice(ending.end(), idle_, each);
    }
  }
}

void Sessions::end_idle() {
  std::list<Session> ending;
  const std::scoped_lock lock(mutex_);
  const Instant oldest = this_instant() - std::chrono::seconds(options_.session_idle_seconds);
  const auto first = std::ranges::find_if(idle_, [&](const Session& session) { return session.last_used < oldest; });
  ending.splice(ending.end(), idle_, first, idle_.end());
  for (const Session& session : ending) session.worker->dismiss();
}

}  // namespace carbon::sql
