#include "projection/build.h"

#include "base/log.h"
#include "base/text.h"
#include "catalog/commit.h"
#include "catalog/derived_facts.h"
#include "catalog/next_version.h"
#include "iceberg/table_metadata_json.h"
#include "projection/fit.h"
#include "projection/increment.h"
#include "projection/layout.h"
#include "projection/places.h"
#include "projection/statement.h"
#include "projection/workshop.h"

namespace carbon::projection {
namespace {

using iceberg::TableMetadata;

constexpr std::int64_t few_versions = 32;
constexpr std::int64_t most_versions = 1000;

Result<void> run_to_end(sql::Worker& worker, const sql::Query& query,
                        const std::function<Result<void>()>& still_wanted) {
  CARBON_TRY(worker.send(to_json(query)));
  while (true) {
    CARBON_ASSIGN(const Channel::Message message, worker.receive(still_wanted));
    if (message.header.as_object().contains("truncated")) return {};
  }
}

class Build {
 public:
  Build(const Tools& tools, const catalog::Context& context, Turn& turn)
      : tools_(tools), catalog_(tools.catalog), context_(context), turn_(turn) {}

  /// Fails with gone or commit_failed if it should just be tried again.
  Result<void> run() {
    CARBON_ASSIGN(const catalog::StatePtr state, catalog_.states.latest(turn_.key.tenant));
    table_ = state->table(turn_.key.table);
    last_ = state->projection(turn_.key.table, turn_.key.digest);
    seq_ = state->revision.seq;
    if (!table_ || table_->stage != catalog::Stage::live || (last_ && last_->basis == catalog::Basis::of(*table_)))
      return catalog_.database.write({turn_.end(std::nullopt, false, tools_.options)});
    CARBON_ASSIGN(const auto stored, catalog_.metadata.get(turn_.key.tenant, *table_, Blocking::allowed));
    if (stored->version != table_->version) return commit_failed("The table has moved on");
    CARBON_ASSIGN(const catalog::ParsedPtr source, catalog::parsed_table(context_, stored));
    CARBON_ASSIGN(const iceberg::SchemaIndex schema, iceberg::SchemaIndex::of(source->current_schema()));
    CARBON_TRY(check_fit(turn_.restriction, schema));
    data_ms_ = std::min(time_of(*source), started_ms_);
    TableMetadata target = empty_projection(*source, schema, turn_.restriction);
    CARBON_ASSIGN(const std::unique_ptr<Increment> increment, find_increment(*source, target));
    CARBON_TRY(increment ? go_on_from_last(target) : start_afresh(target));

    TableMetadata input = pinned(*source, schema);
    const bool has_input = increment ? !increment->manifest_list().empty() : !input.snapshots.empty();
    if (has_input && increment) input.snapshots.front().manifest_list = increment->manifest_list();
    if (has_input && turn_.restriction.filter.test != access::Test::never) CARBON_TRY(fill(target, input));
    return publish(std::move(target));
  }

  /// After a failure that has changed nothing. Without the lease, the files in a served place could be another's.
  Result<void> tidy_up() {
    if (place_.location.empty()) return {};
    if (!last_ || last_->id != place_.id) return give_up(context_, place_);
    CARBON_TRY(turn_.renew(0));
    return restore(context_, place_, before_);
  }

  bool is_over_quota = false;

 private:
  Result<void> still_wanted() {
    if (tools_.is_stopping) return gone("The server is stopping");
    if (this_instant() > context_.caller().arrived + std::chrono::seconds(tools_.max_seconds))
      return too_large("The build took too long: the limit statement_seconds is {}", tools_.max_seconds);
    if (!turn_.needs_renewal()) return {};
    CARBON_ASSIGN(const Contents so_far, place_.location.empty() ? Contents() : measure(context_, place_));
    const std::int64_t bytes = so_far.bytes;
    is_over_quota = bytes > tools_.options.max_tenant_projection_bytes;
    return is_over_quota ? over_quota(tools_.options) : turn_.renew(bytes);
  }

  Result<std::unique_ptr<Increment>> find_increment(const TableMetadata& source, const TableMetadata& target) {
    if (!last_ || last_->basis.uuid != table_->uuid || last_->shape != shape_of(target)) return nullptr;
    CARBON_ASSIGN(before_, measure(context_, {last_->id, last_->shown->location}));
    // Each extension leaves a longer manifest list than the last, and only a rebuild clears them away.
    const std::int64_t versions = catalog::file_number(last_->shown->metadata_file).value_or(0);
    if (versions >= most_versions || (versions >= few_versions && before_.bytes > 2 * before_.data_bytes))
      return nullptr;
    CARBON_ASSIGN(auto manifests,
                  planning::manifests_of(context_, table_, &tools_.manifests, [this] { return still_wanted(); }));
    auto found = Increment::find(context_, table_, source, last_->basis.snapshot_id, manifests);
    // The earlier snapshot's files may have been deleted meanwhile, and a rebuild needs none of them.
    if (failed_with(found, ErrorKind::unprocessable)) return nullptr;
    return found;
  }

  Result<void> start_afresh(TableMetadata& target) {
    CARBON_ASSIGN(place_, claim_place(context_, turn_));
    target.location = place_.location;
    set_only_snapshot(target, nullptr, data_ms_);
    return {};
  }

  Result<void> go_on_from_last(TableMetadata& target) {
    place_ = {last_->id, last_->shown->location};
    CARBON_TRY(catalog_.database.write({turn_.hold(place_.id)}));
    CARBON_ASSIGN(const auto stored,
                  catalog_.metadata.get(turn_.key.tenant, last_->id, *last_->shown, Blocking::allowed));
    CARBON_ASSIGN(const TableMetadata before, catalog::parse_table(*stored));
    target.location = place_.location;
    set_only_snapshot(target, before.current_snapshot(), data_ms_);
    return {};
  }

  /// Of all that the engine commits, only its snapshot is taken.
  Result<void> fill(TableMetadata& target, const TableMetadata& input) {
    CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(context_.tenant()));
    CARBON_ASSIGN(const sql::Query query, build_statement(turn_.restriction, input.current_schema(), engine->name));
    CARBON_ASSIGN(sql::Session session,
                  tools_.sessions.take_for_build(context_, *engine, tools_.addresses, table_->id));
    TableMetadata shown = target;
    shown.uuid = place_.id.text();  // so that the engine cannot take it for the source
    CARBON_TRY(turn_.admit(session.token.session, iceberg::serialize(input), iceberg::serialize(shown)));
    Result<void> ran = run_to_end(*session.worker, query, [this] { return still_wanted(); });
    if (!ran) {
      std::string& message = ran.error().message;
      if (const std::size_t at = message.find(session.token.text); at != std::string::npos) message.resize(at);
      return ran;
    }
    CARBON_ASSIGN(std::string written, turn_.dismiss());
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
    shown.facts.delete_files = 0;
    shown.facts.bytes = shown.facts.bytes.value_or(contents.data_bytes);
    shown.facts.last_commit_ms = catalog_.clock.now_ms();
    const catalog::Projection made{.id = place_.id,
                                   .key = turn_.key.digest,
                                   .shown = std::make_shared<const catalog::Table>(shown),
                                   .basis = catalog::Basis::of(*table_),
                                   .seq = seq_,
                                   .shape = shape_of(target),
                                   .build_ms = shown.facts.last_commit_ms - started_ms_};
    const database::Statement copy = catalog::MetadataCopies::store(turn_.key.tenant, place_.id, *metadata);
    catalog_.metadata.remember(turn_.key.tenant, metadata, nullptr);
    return catalog_.states.change(turn_.key.tenant, [&](catalog::Draft& draft) { return serve(draft, made, copy); });
  }

  Result<void> serve(catalog::Draft& draft, catalog::Projection made, const database::Statement& copy) {
    CARBON_TRY(turn_.confirm(draft));
    const catalog::TablePtr now = draft.state().table(table_->id);
    const catalog::ProjectionPtr served = draft.state().projection(table_->id, made.key);
    const auto version_of = [](const catalog::ProjectionPtr& each) { return each ? each->shown->version : Uuid{}; };
    if (!now || version_of(served) != version_of(last_)) return commit_failed("The projection has been replaced");
    const Result<void> room = make_room(draft, place_, turn_.key, tools_.options, catalog_.options.key_horizon_ms());
    is_over_quota = failed_with(room, ErrorKind::too_large);
    CARBON_TRY(room);
    if (made.basis != catalog::Basis::of(*now)) made.stale_ms = started_ms_;
    if (served) draft.erase(*served);
    draft.put(made);
    draft.write(copy);
    draft.write(turn_.end(std::nullopt, false, tools_.options));
    draft.record(context_.caller(),
                 {.type = served && served->id == made.id ? "projection.extended" : "projection.built",
                  .object_id = table_->id_text(),
                  .detail = {{"key", made.key}, {"source_snapshot_id", json::exact(made.basis.snapshot_id)}}});
    return {};
  }

  const Tools& tools_;
  catalog::Catalog& catalog_;
  const catalog::Context& context_;
  Turn& turn_;
  const std::int64_t started_ms_ = catalog_.clock.now_ms();
  catalog::TablePtr table_;
  catalog::ProjectionPtr last_;
  std::int64_t seq_ = 0;
  std::int64_t data_ms_ = 0;
  Place place_;
  Contents before_;  ///< of the place that is served
};

}  // namespace

Result<void> build(const Tools& tools, const DemandKey& key) {
  CARBON_ASSIGN(const auto context, catalog::Context::in_tenant(tools.catalog, builder_in(key.tenant), "",
                                                                {"projection.build"}, Blocking::allowed));
  // A paused catalog may be a restored copy, whose buckets are the live one's.
  if (context.platform().setup().settings.paused) return {};
  CARBON_ASSIGN(std::optional<Turn> turn, Turn::take(tools.catalog, key));
  if (!turn) return {};
  Build attempt(tools, context, *turn);
  const Result<void> outcome = without_exceptions([&] { return attempt.run(); });
  if (outcome) return {};
  const auto& [kind, message] = outcome.error();
  // What stays behind is swept later, or goes with the next rebuild.
  if (kind != ErrorKind::outcome_unknown) std::ignore = attempt.tidy_up();
  if (kind == ErrorKind::gone || kind == ErrorKind::commit_failed)
    return tools.catalog.database.write({turn->end(std::nullopt, true, tools.options)});
  Fault fault{kind == ErrorKind::unavailable
                  ? concat("The engine ", context.tenant().engine, " or storage is not available")
                  : concat("The engine ", context.tenant().engine, " could not build it"),
              printable(message)};
  if (attempt.is_over_quota) fault.shown = message;
  log::error(fmt::format("Cannot build a projection of {}. {}", tenancy::table_id_text(key.table), fault.shown));
  return tools.catalog.database.write({turn->end(fault, false, tools.options)});
}

}  // namespace carbon::projection
