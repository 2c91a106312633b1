#include "cutover/removal.h"

#include "cutover/safe_drop.h"
#include "cutover/stranded.h"

namespace carbon::cutover {
namespace {

Failure has_moved(const Site& site, const Remnant& remnant, const std::string& file) {
  return commit_failed(
      "{} has moved at the {} since the cutover, to {}, and Carbon lacks that commit. To give it up, run `apply` or "
      "`rollback` with --keep carbon; to go on from it, `rollback` with --keep upstream",
      remnant.source.text(), site.upstream->name(), file);
}

std::string still_stands(const Site& site, const Remnant& remnant) {
  return fmt::format("The {} still has {}, and a drop there can delete its files", site.upstream->name(),
                     remnant.source.text());
}

/// Fails unless it is as Carbon has left it, or someone has said which side counts.
Result<void> check_choice(const Site& site, const Remnant& remnant, const Found& found, std::optional<Keep> keep) {
  if (found.state == Found::State::moved && !keep) return has_moved(site, remnant, found.entry->file);
  if (found.state != Found::State::broken || keep == Keep::carbon) return {};
  // If its files have been purged here, it is no wonder.
  CARBON_ASSIGN(const storage::StorePtr store, site.context.store());
  CARBON_ASSIGN(const bool has_file, store->exists(remnant.file));
  if (!has_file) return {};
  return commit_failed("{}. To drop its {} unseen, run `apply` or `rollback` with --keep carbon", found.fault,
                       remnant.source.text());
}

/// Catalogs that are built on Iceberg's Java library delete a view's metadata file with the view, purge or not. So
/// Carbon's view first gets a file of its own.
Result<void> copy_view_file(const Site& site, const Remnant& remnant, Hold* hold) {
  CARBON_ASSIGN(const View view, site.latest());
  const TablePtr row = view.state().table(remnant.table);
  if (remnant.kind != Kind::view || !row || row->stage != catalog::Stage::live || row->metadata_file != remnant.file)
    return {};
  CARBON_ASSIGN(const catalog::AnyMetadata metadata, site.metadata_of(*row));
  CARBON_ASSIGN(const storage::StorePtr store, site.context.store());
  catalog::NextVersion next(view.name_of(*row), {row}, {});
  next.event = "copied";
  CARBON_TRY(next.set(site.context, std::get<iceberg::ViewMetadata>(metadata)));
  CARBON_TRY(next.write_file(*store));
  TablePtr copied;
  CARBON_TRY(site.change_as_system([&](Change& change) -> Result<void> {
    if (hold != nullptr) CARBON_TRY(hold->confirm(change));
    if (change.state().table(row->id) != row) return commit_failed("{} was changed meanwhile; try again", row->name);
    CARBON_ASSIGN(copied, keep(change, next, next.row));
    return {};
  }));
  if (hold != nullptr) hold->renew(copied);
  return {};
}

Result<void> check_no_drop_pending(const Site& site, const Remnant& remnant) {
  // Such a drop would remove whatever has been registered under the name by then.
  if (remnant.dropped_by_ms <= site.now_ms()) return {};
  return commit_failed("The {} has not answered a drop of {}, which may land yet. Try again after {}",
                       site.upstream->name(), remnant.source.text(), iso_time(remnant.dropped_by_ms));
}

/// The table's row if its metadata file is there and must outlast the drop, or null.
Result<TablePtr> row_to_watch(const Site& site, const Remnant& remnant) {
  CARBON_ASSIGN(const View view, site.latest());
  const TablePtr row = view.state().table(remnant.table);
  if (!row || (row->stage != catalog::Stage::live && row->stage != catalog::Stage::trashed)) return nullptr;
  if (remnant.kind == Kind::view && row->metadata_file == remnant.file) return nullptr;  // see copy_view_file()
  CARBON_ASSIGN(const storage::StorePtr store, site.context.store());
  CARBON_ASSIGN(const bool has_file, store->exists(row->metadata_file));
  return has_file ? row : nullptr;
}

/// Succeeds once the upstream no longer has the entry.
Result<void> drop_entry(const Site& site, Remnant& remnant, Hold* hold) {
  CARBON_TRY(check_no_drop_pending(site, remnant));
  CARBON_TRY(check_drop_keeps_files(
      site,
      fmt::format("It still has {}: do not drop that yourself, as it can delete Carbon's files. Shut that catalog "
                  "down or take away all rights to write and drop there, and run `carbon cutover detach --yes "
                  "--abandon-entries`",
                  remnant.source.text())));
  CARBON_TRY(copy_view_file(site, remnant, hold));
  CARBON_ASSIGN(const TablePtr watched, row_to_watch(site, remnant));
  const std::int64_t before_ms = remnant.dropped_by_ms;
  CARBON_TRY(note_drop(site, remnant, site.now_ms() + site.longest_call_ms(),
                       [&](const Change& change) { return hold != nullptr ? hold->confirm(change) : Result<void>(); }));
  const Result<void> dropped = site.upstream->withdraw(remnant.kind, remnant.source);
  // Also after a failure, which can have come halfway.
  if (watched) CARBON_TRY(check_files_kept(site, *watched, remnant.source));
  if (!failed_with(dropped, ErrorKind::outcome_unknown)) {
    CARBON_TRY(note_drop(site, remnant, dropped ? site.now_ms() : before_ms));
    if (failed_with(dropped, ErrorKind::unavailable)) return dropped;
    if (!dropped) {
      return commit_failed("{}. {}. Let Carbon's client drop it there", still_stands(site, remnant),
                           dropped.error().message);
    }
  }
  CARBON_ASSIGN(const Found after, find(site, remnant));
  if (!after.stands() || (dropped && after.state == Found::State::broken)) return {};
  return commit_failed("{}. {}", still_stands(site, remnant),
                       dropped ? "It has accepted the drop, and shows it all the same" : dropped.error().message);
}

Result<std::optional<Entry>> register_again(const Site& site, const Remnant& remnant, const std::string& file) {
  CARBON_ASSIGN(const json::Value metadata, catalog::read_metadata_file(site.context, file, "Cannot read " + file));
  return site.upstream->add_and_load(remnant.kind, remnant.source, {.file = file, .json = json::serialize(metadata)});
}

}  // namespace

Result<std::optional<Entry>> remove_entry(const Site& site, Remnant remnant, const Found& found,
                                          std::optional<Keep> keep, Hold* hold) {
  if (remnant.is_gone()) {
    if (!found.stands()) return std::nullopt;
    CARBON_TRY(note_drop(site, remnant, 0));  // someone has registered it there again
  }
  CARBON_TRY(check_choice(site, remnant, found, keep));
  std::optional<Entry> theirs = found.state == Found::State::moved ? found.entry : std::nullopt;
  if (theirs && keep == Keep::upstream) {
    CARBON_TRY(check_no_drop_pending(site, remnant));
    return theirs;
  }
  if (found.stands()) CARBON_TRY(drop_entry(site, remnant, hold));
  if (!theirs) {
    CARBON_ASSIGN(theirs, find_stranded_commit(site, remnant));
    if (theirs && !keep) return has_moved(site, remnant, theirs->file);
    if (theirs && keep == Keep::upstream) return register_again(site, remnant, theirs->file);
  }
  CARBON_TRY(note_drop(site, remnant, Remnant::gone, [&](Change& change) -> Result<void> {
    json::Object detail{{"source", remnant.source.to_json()}};
    if (theirs) detail[discarded_key] = theirs->file;
    change.record({.type = fmt::format("{}.withdrawn", catalog::kind_names[remnant.kind]),
                   .object_id = tenancy::table_id_text(remnant.table),
                   .detail = detail});
    return {};
  }));
  return std::nullopt;
}

Result<void> check_not_missing(const Site& site, const Remnant& remnant, const Found& found) {
  if (found.stands() || remnant.dropped_by_ms != 0) return {};
  return commit_failed(
      "{} has been dropped or renamed at the {} since the cutover. Make sure that it does not go on there under "
      "another name, and run `apply` or `rollback` with --keep carbon",
      remnant.source.text(), site.upstream->name());
}

Result<void> check_location_unshared(const Site& site, const Remnant& remnant, const Found& found) {
  if (found.state != Found::State::another) return {};
  CARBON_ASSIGN(const View view, site.latest());
  const std::string& location = catalog::location_of(found.entry->metadata);
  const TablePtr owner = view.state().overlapping(location);
  if (!owner || owner->id != remnant.table) return {};
  return commit_failed(
      "The {} has a new {} at {}, and a purge there would delete the files of Carbon's too. Stop whoever made it, and "
      "drop it there with purgeRequested=false, but only if that catalog then keeps the files",
      site.upstream->name(), remnant.source.text(), location);
}

Result<std::optional<std::string>> moved_since_cutover(const Site& site, ObjectId table) {
  CARBON_ASSIGN(const std::optional<Remnant> remnant, remnant_of(site, table));
  if (!remnant) return std::nullopt;
  CARBON_ASSIGN(const Found found, find(site, *remnant));
  if (found.state == Found::State::broken) return commit_failed("{}", found.fault);
  if (found.state == Found::State::moved) return found.entry->file;
  if (found.stands()) return commit_failed("{}. Run `carbon cutover apply`", still_stands(site, *remnant));
  CARBON_TRY(check_not_missing(site, *remnant, found));
  CARBON_TRY(check_location_unshared(site, *remnant, found));
  if (remnant->is_gone()) return std::nullopt;
  CARBON_ASSIGN(const std::optional<Entry> stranded, find_stranded_commit(site, *remnant));
  return stranded ? std::optional(stranded->file) : std::nullopt;
}

}  // namespace carbon::cutover
