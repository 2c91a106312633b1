#include "mirror/refresh.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "connections/connections.h"
#include "mirror/reconcile.h"

namespace carbon::mirror {
namespace {

using connections::Listed;
using Sighting = Reconciler::Sighting;
using Outcome = Sighting::Outcome;

constexpr std::size_t max_tables = 200'000;
/// Each batch holds the tenant's lock.
constexpr std::size_t names_per_batch = 250;
constexpr std::size_t details_per_batch = 20;
constexpr std::chrono::seconds report_interval{2};

class Refresh {
 public:
  Refresh(catalog::Catalog& catalog, const jobs::Lease& lease, const identity::Caller& caller, Run& run,
          const Guard& still_wanted)
      : catalog_(catalog),
        lease_(lease),
        tenant_(lease.job.tenant),
        caller_(caller),
        run_(run),
        still_wanted_(still_wanted) {}

  Result<void> carry_out() {
    CARBON_ASSIGN(const catalog::StatePtr state, catalog_.states.latest(tenant_));
    const catalog::ForeignPtr connection = state->foreign(run_.connection);
    if (!connection) return canceled("The connection was deleted");
    auto opened = connections::login_for(catalog_, *state->tenant(tenant_), *connection, connections::Audience::manager)
                      .and_then(connections::Origin::open);
    if (!opened) {
      // Only managers see the run. What is returned may go into the history of statements, which others read.
      run_.error = printable(opened.error().message);
      return connections::cannot_reach(connection->name);
    }
    origin_ = *std::move(opened);
    CARBON_ASSIGN(std::vector<Sighting> sightings, discover(*state));
    if (sightings.empty() && run_.coordinate.size() > 1) {
      return not_found("The origin has no {}", catalog::path_text(run_.coordinate));
    }
    run_.total = std::ssize(sightings);
    for (const auto some : sightings | std::views::chunk(names_per_batch)) {
      CARBON_TRY(apply(some.size(), [&](Reconciler& reconciler) { return reconciler.take_names(some); }));
    }
    std::erase_if(sightings,
                  [](const Sighting& each) { return each.outcome != Outcome::present || each.listed.name.empty(); });
    return run_.with_details ? describe_all(sightings) : Result<void>();
  }

 private:
  std::optional<std::string> level(std::size_t at) const {
    return at < run_.coordinate.size() ? std::optional(run_.coordinate[at]) : std::nullopt;
  }

  bool is_in_scope(const catalog::Path& coordinate) const {
    return coordinate.size() >= run_.coordinate.size() &&
           std::ranges::equal(run_.coordinate, coordinate | std::views::take(run_.coordinate.size()));
  }

  /// Those that have gone come last, and a schema after its tables.
  Result<std::vector<Sighting>> discover(const catalog::State& state) {
    CARBON_ASSIGN(const std::vector<std::string> schemas, origin_->schemas());
    CARBON_ASSIGN(const std::vector<Listed> tables, origin_->tables(level(1), level(2)));
    if (tables.size() > max_tables)
      return too_large("The mirror takes {} tables at most; refresh one schema", max_tables);
    std::vector<Sighting> sightings;
    std::set<std::pair<std::string, std::string>> met;
    for (const std::string& schema : schemas) {
      if (is_in_scope({run_.coordinate.front(), schema})) sightings.push_back({{schema}});
      met.emplace(schema, "");
    }
    for (const Listed& table : tables) {
      sightings.push_back({table, table.is_readable ? Outcome::present : Outcome::hidden});
      met.emplace(table.schema, table.name);
      if (table.is_readable) ++run_.tables;
    }
    for (const catalog::ForeignPtr& known : state.foreign_below(run_.connection) | std::views::reverse) {
      const catalog::Path coordinate = state.coordinate_of(known->id);
      const Listed listed{coordinate[1], coordinate.size() == 3 ? coordinate[2] : ""};
      if (!is_in_scope(coordinate) || met.contains({listed.schema, listed.name})) continue;
      CARBON_ASSIGN(const bool is_gone, listed.name.empty() ? true : origin_->is_gone(listed.schema, listed.name));
      sightings.push_back({listed, is_gone ? Outcome::gone : Outcome::hidden});
      if (is_report_due()) CARBON_TRY(apply(0, [](Reconciler&) { return Result<void>(); }));
    }
    return sightings;
  }

  Result<Reconciler::Description> describe(ObjectId id, const Listed& table) {
    Reconciler::Description description{id};
    description.details = [&] -> Result<Details> {
      CARBON_ASSIGN(const connections::Shape shape, origin_->shape_of(table));
      if (shape.columns.empty()) return unprocessable("It has no column that the connection's user can see");
      description.comment = shape.comment;
      Details details;
      for (const connections::Column& column : shape.columns) {
        details.columns.push_back(
            {column.name, column.origin_type, column.type_text(), column.is_nullable, column.comment});
      }
      CARBON_ASSIGN(details.keys, origin_->keys_of(table));
      return details;
    }();
    if (failed_with(description.details, ErrorKind::unavailable)) return Failure(description.details.error());
    return description;
  }

  Result<void> describe_all(const std::vector<Sighting>& tables) {
    run_.phase = "details";
    run_.done = 0;
    run_.total = std::ssize(tables);
    CARBON_ASSIGN(const catalog::StatePtr state, catalog_.states.latest(tenant_));
    std::vector<Reconciler::Description> batch;
    const auto take_all = [&](Reconciler& reconciler) -> Result<void> {
      for (const Reconciler::Description& each : batch) CARBON_TRY(reconciler.take_details(each));
      return {};
    };
    for (const Sighting& table : tables) {
      const catalog::ForeignPtr schema = state->foreign_named(run_.connection, table.listed.schema);
      const catalog::ForeignPtr known = schema ? state->foreign_named(schema->id, table.listed.name) : nullptr;
      if (!known) continue;
      CARBON_ASSIGN(batch.emplace_back(), describe(known->id, table.listed));
      if (batch.size() < details_per_batch && !is_report_due()) continue;
      CARBON_TRY(apply(batch.size(), take_all));
      batch.clear();
    }
    return apply(batch.size(), take_all);
  }

  bool is_report_due() const { return this_instant() - reported_ > report_interval; }

  Result<void> apply(std::size_t count, const std::function<Result<void>(Reconciler&)>& take) {
    CARBON_TRY(still_wanted_());
    Run next;
    CARBON_TRY(catalog_.states.change(tenant_, [&](catalog::Draft& draft) -> Result<void> {
      next = run_;
      next.done += static_cast<std::int64_t>(count);
      if (!draft.state().foreign(run_.connection)) return canceled("The connection was deleted");
      Reconciler reconciler(draft, caller_, next);
      CARBON_TRY(take(reconciler));
      reconciler.finish();
      return report(draft, lease_, next);
    }));
    run_ = std::move(next);
    reported_ = this_instant();
    return {};
  }

  catalog::Catalog& catalog_;
  const jobs::Lease& lease_;
  const TenantId tenant_;
  const identity::Caller& caller_;
  Run& run_;
  const Guard& still_wanted_;
  std::unique_ptr<connections::Origin> origin_;
  Instant reported_ = this_instant();
};

}  // namespace

Result<void> refresh(catalog::Catalog& catalog, const jobs::Lease& lease, const identity::Caller& caller, Run& run,
                     const Guard& still_wanted) {
  Result<void> outcome =
      without_exceptions([&] { return Refresh(catalog, lease, caller, run, still_wanted).carry_out(); });
  run.ended_ms = catalog.clock.now_ms();
  if (!outcome && run.error.empty()) run.error = printable(outcome.error().message);
  CARBON_TRY(catalog.states.change(lease.job.tenant, [&](catalog::Draft& draft) { return report(draft, lease, run); }));
  return outcome;
}

}  // namespace carbon::mirror
