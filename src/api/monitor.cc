#include "api/monitor.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files.h"
#include "base/ids.h"
#include "base/log.h"
#include "base/string_map.h"
#include "base/text.h"
#include "pipelines/schedules.h"
#include "pipelines/shown.h"
#include "syncs/syncs.h"

namespace carbon::api {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Histogram;

constexpr std::size_t max_logged_bytes = 1024;

struct Series {
  Counter& requests;
  Histogram& seconds;
};

double resident_bytes() {
  const std::string pages = read_file("/proc/self/statm").value_or("0 0");
  return static_cast<double>(parse_integer(split(pages, ' ').at(1)).value_or(0) * ::sysconf(_SC_PAGESIZE));
}

Family<Gauge>& gauges(prometheus::Registry& registry, const char* name, const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

/// Made anew for each scrape, so that a deleted sync leaves no series.
Result<std::vector<prometheus::MetricFamily>> sync_metrics(catalog::Catalog& catalog) {
  CARBON_ASSIGN(const std::vector<syncs::Sync> all, syncs::read_health(catalog.database));
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog.states.latest({}));
  prometheus::Registry registry;
  Family<Gauge>* lag =
      &gauges(registry, "carbon_sync_lag_seconds", "How far a sync's tables may be behind their origin");
  Family<Gauge>* slot = &gauges(registry, "carbon_sync_slot_bytes", "How much of its log an origin keeps for a sync");
  Family<Gauge>* failing =
      &gauges(registry, "carbon_sync_failing", "1 if a sync has stopped, or its last run has failed");
  for (const syncs::Sync& sync : all) {
    const catalog::TenantPtr tenant = platform->tenant(sync.tenant);
    if (!tenant) continue;
    const prometheus::Labels labels{{"tenant", tenant->name}, {"sync", sync.name}};
    lag->Add(labels).Set(static_cast<double>(catalog.clock.now_ms() - sync.current_ms.value_or(sync.created_ms)) /
                         1000);
    if (sync.slot_bytes) slot->Add(labels).Set(static_cast<double>(*sync.slot_bytes));
    failing->Add(labels).Set(sync.error ? 1 : 0);
  }
  return registry.Collect();
}

/// Views are counted by tenant, since there can be thousands.
Result<std::vector<prometheus::MetricFamily>> pipeline_metrics(catalog::Catalog& catalog) {
  CARBON_ASSIGN(const auto views, pipelines::read_view_health(catalog.database));
  CARBON_ASSIGN(const auto schedules, pipelines::read_schedule_health(catalog.database));
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog.states.latest({}));
  prometheus::Registry registry;
  Family<Gauge>& all =
      gauges(registry, "carbon_materialized_views", "Materialized views, by the outcome of their last refresh");
  Family<Gauge>& late =
      gauges(registry, "carbon_materialized_views_late", "Materialized views that have missed their target lag");
  Family<Gauge>& failing = gauges(registry, "carbon_schedule_failing", "1 if a schedule's last run has failed");
  for (const auto& [id, status] : views) {
    const catalog::TenantPtr tenant = platform->tenant(id);
    if (!tenant) continue;
    for (const std::string_view outcome : pipelines::outcome_names.names)
      all.Add({{"tenant", tenant->name}, {"outcome", std::string(outcome)}})
          .Increment(outcome == pipelines::outcome_names[status.outcome] ? 1 : 0);
    late.Add({{"tenant", tenant->name}}).Increment(status.is_late ? 1 : 0);
  }
  for (const auto& [id, name, has_failed] : schedules) {
    if (const catalog::TenantPtr tenant = platform->tenant(id))
      failing.Add({{"tenant", tenant->name}, {"schedule", name}}).Set(has_failed ? 1 : 0);
  }
  return registry.Collect();
}

double cpu_seconds() {
  rusage used{};
  ::getrusage(RUSAGE_SELF, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         (static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6);
}

}  // namespace

struct Monitor::Metrics {
  template <class Metric>
  Family<Metric>& family(prometheus::detail::Builder<Metric> builder, const char* name, const char* help) {
    return builder.Name(name).Help(help).Register(registry);
  }

  /// Looking up labels takes a lock and several allocations, so each thread remembers what it found.
  const Series& series_of(std::string_view tenant, std::string_view action, int status) {
    thread_local StringMap<Series> known;
    const std::string key = concat(id.raw(), std::to_string(status), action, " ", tenant);
    if (const auto found = known.find(key); found != known.end()) return found->second;
    const Histogram::BucketBoundaries buckets{0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 30};
    const Series series{
        requests.Add(
            {{"tenant", std::string(tenant)}, {"action", std::string(action)}, {"status", std::to_string(status)}}),
        seconds.Add({{"action", std::string(action)}}, buckets)};
    return known.emplace(key, series).first->second;
  }

  const Uuid id = Uuid::random();
  prometheus::Registry registry;
  Family<Counter>& requests =
      family(prometheus::BuildCounter(), "carbon_requests_total", "Requests that were answered");
  Family<Histogram>& seconds =
      family(prometheus::BuildHistogram(), "carbon_request_seconds", "Time from a request's headers to its answer");
  Family<Counter>& jobs = family(prometheus::BuildCounter(), "carbon_job_runs_total", "Runs of background jobs");
  Family<Gauge>& active_jobs =
      family(prometheus::BuildGauge(), "carbon_jobs", "Jobs that are running or due, on all replicas");
  Gauge& tenants =
      family(prometheus::BuildGauge(), "carbon_tenants_in_memory", "Tenants whose state is in memory").Add({});
  Family<Counter>& plans = family(prometheus::BuildCounter(), "carbon_plans_total", "Scans that the server planned");
  Family<Counter>& planned_files = family(prometheus::BuildCounter(), "carbon_plan_files_total", "Data files in plans");
  Family<Counter>& manifests = family(prometheus::BuildCounter(), "carbon_plan_manifests_total",
                                      "Manifests that plans pruned, found in the cache, or read");
  Gauge& connections = family(prometheus::BuildGauge(), "carbon_connections", "Connections that are open").Add({});
  Gauge& pg_connections =
      family(prometheus::BuildGauge(), "carbon_pg_connections", "Those of PostgreSQL's protocol").Add({});
  Counter& refused =
      family(prometheus::BuildCounter(), "carbon_connections_refused_total", "Connections beyond max_connections")
          .Add({});
  Gauge& memory = family(prometheus::BuildGauge(), "process_resident_memory_bytes", "Memory in use").Add({});
  Counter& cpu = family(prometheus::BuildCounter(), "process_cpu_seconds_total", "Processor time used").Add({});
  std::mutex scraping;
};

Monitor::Monitor(Logged logged) : logged_(logged), metrics_(std::make_unique<Metrics>()) {}
Monitor::~Monitor() = default;

void Monitor::pg_connections_changed(int by) { metrics_->pg_connections.Increment(by); }

void Monitor::connections_changed(int by) { metrics_->connections.Increment(by); }
void Monitor::connection_refused() { metrics_->refused.Increment(); }

void Monitor::answered(const http::Request& request, const http::Response& response) {
  const int status = response.status;
  const http::Trace& trace = request.trace;
  const std::chrono::duration<double> taken = this_instant() - request.arrived;
  const Series& series = metrics_->series_of(trace.tenant, trace.action.empty() ? "other" : trace.action, status);
  series.requests.Increment();
  series.seconds.Observe(taken.count());

  // Engines ask for what is not there all the time.
  const bool reads = request.method == "GET" || request.method == "HEAD";
  const bool failed = status >= 400 && (!reads || status != 404);
  if (!failed && (logged_ == Logged::failures || (logged_ == Logged::changes && (reads || trace.action == "store"))))
    return;
  const log::ForRequest marked(request.id);
  // Never the query or a header, which can hold a key.
  log::info("request", {{"method", printable(request.method)},
                        {"path", printable(request.path.substr(0, max_logged_bytes))},
                        {"status", status},
                        {"microseconds", std::chrono::duration_cast<std::chrono::microseconds>(taken).count()},
                        {"address", request.peer},
                        {"tenant", json::unless_empty(trace.tenant)},
                        {"principal", json::unless_empty(printable(trace.principal))},
                        {"reason", json::unless_empty(printable(response.reason.substr(0, max_logged_bytes)))}});
}

void Monitor::job_ran(std::string_view name, bool went_well) {
  metrics_->jobs.Add({{"name", std::string(name)}, {"outcome", went_well ? "ok" : "failed"}}).Increment();
}

void Monitor::planned(const std::string& tenant, std::string_view state, const iceberg::Tally& tally) {
  metrics_->plans.Add({{"tenant", tenant}, {"outcome", std::string(state)}}).Increment();
  metrics_->planned_files.Add({{"tenant", tenant}}).Increment(static_cast<double>(tally.data_files));
  for (const auto& [how, count] : {std::pair{"pruned", tally.manifests_pruned},
                                   {"cached", tally.manifests_cached},
                                   {"read", tally.manifests_read}}) {
    metrics_->manifests.Add({{"tenant", tenant}, {"how", how}}).Increment(static_cast<double>(count));
  }
}

std::string Monitor::metrics_text(catalog::Catalog& catalog) const {
  const auto counts = jobs::count_active(catalog.database, catalog.clock.now_ms());
  std::vector<prometheus::MetricFamily> of_rows = sync_metrics(catalog).value_or({});
  of_rows.append_range(pipeline_metrics(catalog).value_or({}));
  const std::scoped_lock lock(metrics_->scraping);
  const auto set = [&](const jobs::Count& count) {
    metrics_->active_jobs.Add({{"name", count.kind}, {"state", std::string(jobs::state_names[count.state])}})
        .Set(static_cast<double>(count.jobs));
  };
  // While the database is down, they stay as they were.
  for (const jobs::Kind* kind : counts ? catalog.jobs.kinds() : std::vector<const jobs::Kind*>()) {
    for (const jobs::State state : {jobs::State::pending, jobs::State::running})
      set({std::string(kind->name), state, 0});
  }
  if (counts) std::ranges::for_each(*counts, set);
  metrics_->tenants.Set(static_cast<double>(catalog.states.count_in_memory()));
  metrics_->memory.Set(resident_bytes());
  metrics_->cpu.Increment(cpu_seconds() - metrics_->cpu.Value());
  std::vector<prometheus::MetricFamily> families = metrics_->registry.Collect();
  families.append_range(std::move(of_rows));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace carbon::api
