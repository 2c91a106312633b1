#include "cutover/rehearsal.h"

#include "cutover/safe_drop.h"
#include "iceberg/table_metadata_json.h"

namespace carbon::cutover {
namespace {

Result<iceberg::TableMetadata> load_probe(const Session& session, const TableName& name, std::string& file) {
  CARBON_ASSIGN(std::optional<Entry> entry, session.upstream->load(Kind::table, name));
  if (!entry) return commit_failed("The {} does not show it", session.upstream->name());
  file = entry->file;
  return std::get<iceberg::TableMetadata>(std::move(entry->metadata));
}

Result<void> register_probe(const Session& session, const TableName& name, std::string file,
                            const iceberg::TableMetadata& probe) {
  CARBON_TRY(session.upstream->add(Kind::table, name, {.file = file}));
  CARBON_ASSIGN(const iceberg::TableMetadata shown, load_probe(session, name, file));
  if (shown.uuid == probe.uuid && shown.location == probe.location) return {};
  return commit_failed("The {} has given it another uuid or location", session.upstream->name());
}

/// An upstream that does not answer has shown nothing either way.
Result<std::string> verdict(std::string_view step, const Result<void>& outcome) {
  if (failed_with(outcome, ErrorKind::unavailable)) return Failure(outcome.error());
  return outcome ? "" : fmt::format("{}. {}", step, outcome.error().message);
}

Result<Rehearsal> probe_in(const Session& session, const Path& space, std::vector<std::string>& files) {
  const TableName own{space, "own"};
  CARBON_TRY(session.upstream->create_table(own));
  std::string file;
  CARBON_ASSIGN(iceberg::TableMetadata probe, load_probe(session, own, file));
  files.push_back(file);
  Rehearsal found;
  const Result<void> again =
      session.upstream->withdraw(Kind::table, own).and_then([&] { return register_probe(session, own, file, probe); });
  CARBON_ASSIGN(found.names, verdict("A probe table could not be dropped and registered again under its name", again));

  probe.uuid = Uuid::random().text();
  probe.location =
      session.context.tenant().coordinates().default_location(session.context.address().bucket, ObjectId::random());
  files.push_back(fmt::format("{}/metadata/00000-{}.metadata.json", probe.location, probe.uuid));
  CARBON_ASSIGN(const storage::StorePtr store, session.context.store());
  CARBON_TRY(store->put(files.back(), iceberg::serialize(probe)));
  CARBON_ASSIGN(found.locations, verdict("A probe table in the tenant's own part of the bucket could not be registered",
                                         register_probe(session, {space, "outside"}, files.back(), probe)));
  return found;
}

Result<Rehearsal> rehearse_rollback(const Session& session) {
  const Path space{std::string(probe_prefix) + Uuid::random().hex()};
  CARBON_TRY(session.upstream->create_namespace(space, {}));
  std::vector<std::string> files;
  Result<Rehearsal> found = probe_in(session, space, files);

  const bool is_clear = session.upstream->withdraw(Kind::table, {space, "own"}) &&
                        session.upstream->withdraw(Kind::table, {space, "outside"});
  std::ignore = session.upstream->drop_namespace(space);
  CARBON_ASSIGN(const View view, session.latest());
  CARBON_ASSIGN(const storage::StorePtr store, session.context.store());
  for (const std::string& file : files) {
    if (is_clear && catalog::check_authorized(view, file) && !view.state().overlapping(file))
      std::ignore = store->remove(file);
  }
  return found;
}

}  // namespace

Result<Rehearsal> rehearse(const Session& session) {
  CARBON_ASSIGN(std::string drops, probe_drop(session));
  Result<Rehearsal> found = rehearse_rollback(session);
  if (!found && !drops.empty()) found = Rehearsal{.names = drops};
  if (found) found->drops = std::move(drops);
  return found;
}

}  // namespace carbon::cutover
