#include "cutover/rehearsal.h"

#include "cutover/safe_drop.h"
#include "iceberg/table_metadata_json.h"

namespace carbon::cutover {
namespace {

Result<iceberg::TableMetadata> load_probe(const Site& site, const TableName& name, std::string& file) {
  CARBON_ASSIGN(std::optional<Entry> entry, site.upstream->load(Kind::table, name));
  if (!entry) return commit_failed("The {} does not show it", site.upstream->name());
  file = entry->file;
  return std::get<iceberg::TableMetadata>(std::move(entry->metadata));
}

Result<void> register_probe(const Site& site, const TableName& name, std::string file,
                            const iceberg::TableMetadata& probe) {
  CARBON_TRY(site.upstream->add(Kind::table, name, {.file = file}));
  CARBON_ASSIGN(const iceberg::TableMetadata shown, load_probe(site, name, file));
  if (shown.uuid == probe.uuid && shown.location == probe.location) return {};
  return commit_failed("The {} has given it another uuid or location", site.upstream->name());
}

/// An upstream that does not answer has shown nothing either way.
Result<std::string> verdict(std::string_view step, const Result<void>& outcome) {
  if (failed_with(outcome, ErrorKind::unavailable)) return Failure(outcome.error());
  return outcome ? "" : fmt::format("{}. {}", step, outcome.error().message);
}

Result<Rehearsal> probe_in(const Site& site, const Path& space, std::vector<std::string>& files) {
  const TableName own{space, "own"};
  CARBON_TRY(site.upstream->create_table(own));
  std::string file;
  CARBON_ASSIGN(iceberg::TableMetadata probe, load_probe(site, own, file));
  files.push_back(file);
  Rehearsal found;
  const Result<void> again =
      site.upstream->withdraw(Kind::table, own).and_then([&] { return register_probe(site, own, file, probe); });
  CARBON_ASSIGN(found.names, verdict("A probe table could not be dropped and registered again under its name", again));

  probe.uuid = Uuid::random().text();
  probe.location =
      site.context.tenant().coordinates().default_location(site.context.address().bucket, ObjectId::random());
  files.push_back(fmt::format("{}/metadata/00000-{}.metadata.json", probe.location, probe.uuid));
  CARBON_ASSIGN(const storage::StorePtr store, site.context.store());
  CARBON_TRY(store->put(files.back(), iceberg::serialize(probe)));
  CARBON_ASSIGN(found.locations, verdict("A probe table in the tenant's own part of the bucket could not be registered",
                                         register_probe(site, {space, "outside"}, files.back(), probe)));
  return found;
}

Result<Rehearsal> rehearse_rollback(const Site& site) {
  const Path space{std::string(probe_prefix) + Uuid::random().hex()};
  CARBON_TRY(site.upstream->create_namespace(space, {}));
  std::vector<std::string> files;
  Result<Rehearsal> found = probe_in(site, space, files);

  const bool is_clear =
      site.upstream->withdraw(Kind::table, {space, "own"}) && site.upstream->withdraw(Kind::table, {space, "outside"});
  std::ignore = site.upstream->drop_namespace(space);
  CARBON_ASSIGN(const View view, site.latest());
  CARBON_ASSIGN(const storage::StorePtr store, site.context.store());
  for (const std::string& file : files) {
    if (is_clear && catalog::check_authorized(view, file) && !view.state().overlapping(file))
      std::ignore = store->remove(file);
  }
  return found;
}

}  // namespace

Result<Rehearsal> rehearse(const Site& site) {
  CARBON_ASSIGN(std::string drops, probe_drop(site));
  Result<Rehearsal> found = rehearse_rollback(site);
  if (!found && !drops.empty()) found = Rehearsal{.names = drops};
  if (found) found->drops = std::move(drops);
  return found;
}

}  // namespace carbon::cutover
