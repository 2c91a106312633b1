#include "policies/build.h"

#include <regex>

#include "base/log.h"
#include "base/text.h"
#include "iceberg/table_metadata_json.h"
#include "policies/build_catalog.h"
#include "policies/increment.h"
#include "policies/inputs.h"
#include "policies/layout.h"
#include "policies/places.h"
#include "policies/statement.h"
#include "tables/commit.h"
#include "tables/derived_facts.h"
#include "tables/next_version.h"

namespace carbon::policies {
namespace {

using iceberg::TableMetadata;

constexpr auto measure_interval = std::chrono::seconds(2);
constexpr std::int64_t few_versions = 32;
constexpr std::int64_t most_versions = 1000;
/// A catch-up groups all the rows that have changed. Between these numbers it pays for up to half of the table's.
constexpr std::int64_t few_changed_rows = 10'000;
constexpr std::int64_t most_changed_rows = 10'000'000;

std::string without_long_hex(const std::string& text) {
  return std::regex_replace(text, std::regex("[0-9A-Fa-f]{33,128}"), "…");
}

std::int64_t deleted_rows_in(const TableMetadata& table) {
  const iceberg::Snapshot* current = table.current_snapshot();
  return current != nullptr ? parse_integer(current->summary.find("total-position-deletes").value_or("")).value_or(0)
                            : 0;
}

class Build {
 public:
  Build(const Tools& tools, const catalog::Context& context, const Attempt& attempt)
      : tools_(tools), catalog_(tools.catalog), context_(context), attempt_(attempt) {}

  /// Fails with commit_failed if it should just be tried again.
  Result<void> run() {
    CARBON_ASSIGN(const catalog::StatePtr state, catalog_.states.latest(attempt_.key.tenant));
    table_ = state->table(attempt_.key.table);
    last_ = projections().named(*state, attempt_.key.table, attempt_.key.digest);
    seq_ = state->revision.seq;
    if (!table_ || table_->stage != catalog::Stage::live || (last_ && last_->is_current(*state, *table_)))
      return catalog_.database.write({attempt_.end()});
    mappings_ = catalog::mappings_version(*state, attempt_.restriction.filter.looked_up());
    CARBON_ASSIGN(const Inputs inputs, Inputs::of(context_, *state, *table_, attempt_.restriction));
    data_ms_ = std::min(time_of(*inputs.source), started_ms_);
    TableMetadata target = empty_projection(*inputs.source, inputs.schema, attempt_.restriction);
    CARBON_ASSIGN(const std::unique_ptr<Increment> increment, find_increment(inputs, target));
    CARBON_TRY(increment ? go_on_from_last(target) : start_afresh(target));
    if (attempt_.restriction.filter.test != access::Test::never) CARBON_TRY(fill(target, inputs, increment.get()));
    return publish(std::move(target));
  }

  /// After a failure that has changed nothing. Without the lease, the files in a served place could be another's.
  Result<void> tidy_up() {
    if (place_.location.empty()) return {};
    if (!last_ || last_->id != place_.id) return give_up(context_, place_);
    CARBON_TRY(
        catalog_.states.change(attempt_.key.tenant, [&](catalog::Draft& draft) { return attempt_.confirm(draft); }));
    return restore(context_, place_, before_);
  }

  bool is_over_quota = false;
  bool may_catch_up = true;
  bool catches_up = false;

 private:
  Result<void> still_wanted() {
    CARBON_TRY(attempt_.lease.check());
    if (this_instant() > context_.caller().arrived + std::chrono::seconds(tools_.max_seconds))
      return too_large("The build took too long: the limit statement_seconds is {}", tools_.max_seconds);
    if (this_instant() < measured_ + measure_interval) return {};
    measured_ = this_instant();
    CARBON_ASSIGN(const auto request, find_request(catalog_.database, attempt_.key));
    if (!request) return canceled("The projection is no longer wanted");
    CARBON_ASSIGN(const Contents so_far, place_.location.empty() ? Contents() : measure(context_, place_));
    const std::int64_t bytes = so_far.bytes;
    is_over_quota = bytes > tools_.options.max_tenant_projection_bytes;
    return is_over_quota ? over_quota(tools_.options) : attempt_.lease.report({{"written_bytes", bytes}});
  }

  Result<std::unique_ptr<Increment>> find_increment(const Inputs& inputs, const TableMetadata& target) {
    if (!last_ || last_->basis.uuid != table_->uuid || last_->shape != shape_of(target) || last_->mappings != mappings_)
      return nullptr;
    CARBON_ASSIGN(before_, measure(context_, {last_->id, last_->shown->location}));
    // Each extension leaves a longer manifest list than the last, and only a rebuild clears them away.
    const std::int64_t versions = catalog::file_number(last_->shown->metadata_file).value_or(0);
    if (versions >= most_versions || (versions >= few_versions && before_.bytes > 2 * before_.data_bytes))
      return nullptr;
    CARBON_ASSIGN(auto manifests,
                  planning::manifests_of(context_, table_, &tools_.manifests, [this] { return still_wanted(); }));
    auto found = Increment::find(context_, table_, *inputs.source, last_->basis.snapshot_id, manifests);
    // The earlier snapshot's files may have been deleted meanwhile, and a rebuild needs none of them.
    if (failed_with(found, ErrorKind::unprocessable)) return nullptr;
    if (!found || !*found || (*found)->only_appends()) return found;
    catches_up = may_catch_up && last_->basis.snapshot_id && can_catch_up(inputs.schema) &&
                 (*found)->changed_rows() <=
                     std::clamp(table_->facts.rows.value_or(0) / 2, few_changed_rows, most_changed_rows) &&
                 last_->deleted_rows <= std::max(last_->shown->facts.rows.value_or(0), few_changed_rows);
    return catches_up ? std::move(found) : nullptr;
  }

  Result<void> start_afresh(TableMetadata& target) {
    CARBON_ASSIGN(place_, claim_place(context_, attempt_));
    target.location = place_.location;
    set_only_snapshot(target, nullptr, data_ms_);
    return {};
  }

  Result<void> go_on_from_last(TableMetadata& target) {
    place_ = {last_->id, last_->shown->location};
    CARBON_TRY(catalog_.database.write({attempt_.hold(place_.id)}));
    CARBON_ASSIGN(const auto stored,
                  catalog_.metadata.get(attempt_.key.tenant, last_->id, *last_->shown, Blocking::allowed));
    CARBON_ASSIGN(const TableMetadata before, catalog::parse_table(*stored));
    target.location = place_.location;
    set_only_snapshot(target, before.current_snapshot(), data_ms_);
    return {};
  }

  /// `increment` is null for a new place.
  Result<void> fill(TableMetadata& target, const Inputs& inputs, const Increment* increment) {
    TableMetadata input = pinned(*inputs.source, inputs.schema);
    CARBON_ASSIGN(hash_key_, catalog::hash_key_for(context_, attempt_.restriction));
    const BuildSql sql{attempt_.restriction, input.current_schema(), inputs.mapping_schemas, hash_key_};
    if (catches_up) {
      const std::int64_t since = last_->basis.snapshot_id.value();
      input.snapshots.push_back(*inputs.source->find_snapshot(since));
      CARBON_ASSIGN(const sql::Query query, sql.catch_up(since));
      return write(target, input, inputs, sql::embedded_engine(), query);
    }
    if (increment != nullptr ? increment->manifest_list().empty() : input.snapshots.empty()) return {};
    if (increment != nullptr) input.snapshots.front().manifest_list = increment->manifest_list();
    CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(context_.tenant()));
    CARBON_ASSIGN(const sql::Query query, sql.append(engine->dialect));
    return write(target, input, inputs, *engine, query);
  }

  /// Of all that the engine commits, only its last snapshot is taken.
  Result<void> write(TableMetadata& target, const TableMetadata& input, const Inputs& inputs, const sql::Engine& engine,
                     const sql::Query& query) {
    CARBON_ASSIGN(sql::Session session, tools_.sessions.take_for_build(context_, engine, tools_.addresses, table_->id));
    TableMetadata shown = target;
    shown.uuid = place_.id.text();  // so that the engine cannot take it for the source
    CARBON_TRY(attempt_.admit(session.token.session, iceberg::serialize(input), iceberg::serialize(shown),
                              inputs.pinned_mappings));
    Result<bool> ran = session.worker->run(query, [this] { return still_wanted(); });
    if (!ran) {
      std::string& message = ran.error().message;
      if (const std::size_t at = message.find(session.token.text); at != std::string::npos) message.resize(at);
      // An engine can quote its statement, with the values that are bound.
      if (!hash_key_.empty()) message = without_long_hex(message);
      return Failure(ran.error());
    }
    CARBON_ASSIGN(std::string written, attempt_.dismiss());
    tools_.sessions.give_back(std::move(session));
    CARBON_ASSIGN(const TableMetadata after, catalog::parse_table({.json = std::move(written)}));
    set_only_snapshot(target, after.current_snapshot(), data_ms_);
    return {};
  }

  Result<catalog::MetadataPtr> write_metadata(const TableMetadata& target) const {
    CARBON_TRY(iceberg::validate(target));
    const Uuid version = Uuid::random();
    auto metadata = std::make_shared<const catalog::Metadata>(
        version,
        fmt::format("{}/metadata/{:05}-{}.metadata.json", place_.location, target.last_sequence_number, version.text()),
        iceberg::serialize(target));
    CARBON_ASSIGN(const storage::StorePtr store, context_.store());
    CARBON_TRY(store->put(metadata->file, metadata->json));
    return metadata;
  }

  Result<void> publish(TableMetadata target) {
    for (iceberg::Snapshot& snapshot : target.snapshots) {
      Properties summary = snapshot.summary.fields();
      catalog::stamp(summary, context_.caller());
      summary["carbon.source-snapshot-id"] =
          std::to_string(table_->facts.snapshot_id.value_or(iceberg::no_snapshot_id));
      snapshot.summary = summary;
    }
    CARBON_ASSIGN(const catalog::MetadataPtr metadata, write_metadata(target));
    CARBON_ASSIGN(const Contents contents, measure(context_, place_));
    catalog::Table shown{.id = table_->id,
                         .location = place_.location,
                         .locations = {place_.location},
                         .metadata_file = metadata->file,
                         .version = metadata->version};
    derive_facts(shown.facts, target);
    shown.facts.rows =
        shown.facts.rows.transform([&](std::int64_t stored) { return stored - deleted_rows_in(target); });
    shown.facts.delete_files = 0;
    shown.facts.bytes = shown.facts.bytes.value_or(contents.data_bytes);
    shown.facts.last_commit_ms = catalog_.clock.now_ms();
    const Projection made{{place_.id, std::make_shared<const catalog::Table>(shown), catalog::Basis::of(*table_),
                           attempt_.restriction.filter.looked_up(), mappings_},
                          table_->id,
                          attempt_.key.digest,
                          seq_,
                          std::nullopt,
                          shape_of(target),
                          shown.facts.last_commit_ms - started_ms_,
                          deleted_rows_in(target)};
    const database::Statement copy = catalog::MetadataCopies::store(attempt_.key.tenant, place_.id, *metadata);
    catalog_.metadata.remember(attempt_.key.tenant, metadata, nullptr);
    return catalog_.states.change(attempt_.key.tenant, [&](catalog::Draft& draft) { return serve(draft, made, copy); });
  }

  Result<void> serve(catalog::Draft& draft, Projection made, const database::Statement& copy) {
    CARBON_TRY(attempt_.confirm(draft));
    const catalog::TablePtr now = draft.state().table(table_->id);
    const ProjectionPtr served = projections().named(draft.state(), table_->id, made.key);
    const auto version_of = [](const ProjectionPtr& each) { return each ? each->shown->version : Uuid{}; };
    if (!now || version_of(served) != version_of(last_)) return commit_failed("The projection has been replaced");
    const Result<void> room = make_room(draft, place_, attempt_.key, tools_.options, catalog_.options.key_horizon_ms());
    is_over_quota = failed_with(room, ErrorKind::too_large);
    CARBON_TRY(room);
    if (made.basis != catalog::Basis::of(*now)) made.stale_ms = started_ms_;
    if (served) projections().erase(draft, *served);
    projections().put(draft, made);
    draft.write(copy);
    draft.write(attempt_.end());
    draft.record(context_.caller(),
                 {.type = served && served->id == made.id ? "projection.extended" : "projection.built",
                  .object_id = table_->id_text(),
                  .detail = {{"key", made.key}, {"source_snapshot_id", json::exact(made.basis.snapshot_id)}}});
    return {};
  }

  const Tools& tools_;
  catalog::Catalog& catalog_;
  const catalog::Context& context_;
  const Attempt& attempt_;
  Instant measured_ = this_instant();
  const std::int64_t started_ms_ = catalog_.clock.now_ms();
  catalog::TablePtr table_;
  ProjectionPtr last_;
  std::int64_t seq_ = 0;
  std::int64_t data_ms_ = 0;
  std::string mappings_;
  std::string hash_key_;
  Place place_;
  Contents before_;  ///< of the place that is served
};

}  // namespace

Result<jobs::Next> build(const Tools& tools, jobs::Lease& lease) {
  catalog::Catalog& catalog = tools.catalog;
  CARBON_ASSIGN(const std::optional<BuildRequest> request, find_request(catalog.database, BuildKey::of(lease.job)));
  if (!request) return std::nullopt;
  if (request->failed_ms) {
    const std::int64_t retry_ms = *request->failed_ms + (tools.options.projection_retry_seconds * 1000);
    if (retry_ms > catalog.clock.now_ms()) return retry_ms;
  }
  CARBON_ASSIGN(const auto context, catalog::Context::in_tenant(catalog, builder_in(lease.job.tenant), "",
                                                                {"projection.build"}, Blocking::allowed));
  const Attempt attempt(catalog, lease, *request);
  CARBON_TRY(attempt.begin());
  std::optional<Build> work(std::in_place, tools, context, attempt);
  Result<void> outcome = without_exceptions([&] { return work->run(); });
  if (!outcome && work->catches_up && !work->is_over_quota && lease.check() &&
      !std::ranges::contains(std::array{ErrorKind::canceled, ErrorKind::commit_failed, ErrorKind::outcome_unknown},
                             outcome.error().kind)) {
    // The earlier files may have gone, or be of a format that only the tenant's engine reads. A rebuild needs neither.
    log::error(concat("A projection of ", tenancy::table_id_text(attempt.key.table),
                      " could not catch up, and is built anew"));
    std::ignore = work->tidy_up();
    work.emplace(tools, context, attempt).may_catch_up = false;
    outcome = without_exceptions([&] { return work->run(); });
  }
  if (outcome) return std::nullopt;
  const auto& [kind, message, cause] = outcome.error();
  // What stays behind is swept later, or goes with the next rebuild.
  if (kind != ErrorKind::outcome_unknown) std::ignore = work->tidy_up();
  if (kind == ErrorKind::canceled || kind == ErrorKind::commit_failed || !lease.check()) {
    CARBON_TRY(catalog.database.write({attempt.end()}));
    return kind == ErrorKind::commit_failed ? catalog.clock.now_ms() : jobs::done(outcome);
  }
  // The engine is refused as soon as the request has gone, which may be before the build has noticed that.
  CARBON_ASSIGN(const std::optional<BuildRequest> remaining, find_request(catalog.database, attempt.key));
  if (!remaining) return canceled("The projection is no longer wanted");
  Fault fault{kind == ErrorKind::unavailable
                  ? concat("The engine ", context.tenant().engine, " or storage is not available")
                  : concat("The engine ", context.tenant().engine, " could not build it"),
              printable(message)};
  if (work->is_over_quota) fault.shown = message;
  CARBON_TRY(catalog.database.write({attempt.end(fault)}));
  return unprocessable("Cannot build a projection of {}. {}", tenancy::table_id_text(attempt.key.table), fault.shown);
}

}  // namespace carbon::policies
