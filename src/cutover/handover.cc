#include "cutover/handover.h"

#include "cutover/follow.h"
#include "cutover/intents.h"
#include "cutover/safe_drop.h"

namespace carbon::cutover {
namespace {

using State = Found::State;

constexpr std::int64_t rest_ms = 24LL * 3'600'000;

/// The first thing in which they differ, or nothing.
std::string_view difference(const catalog::AnyMetadata& a, const catalog::AnyMetadata& b) {
  if (!catalog::uuid_of(a).empty() && catalog::uuid_of(a) != catalog::uuid_of(b)) return "uuid";
  if (catalog::location_of(a) != catalog::location_of(b)) return "location";
  if (catalog::snapshot_ids(a) != catalog::snapshot_ids(b)) return "snapshots";
  const auto* table = std::get_if<iceberg::TableMetadata>(&a);
  return table != nullptr && table->current_snapshot_id() != std::get<iceberg::TableMetadata>(b).current_snapshot_id()
             ? "current snapshot"
             : "";
}

/// From now on nobody asks the upstream, so the file must say what it has said.
Result<void> verify_file(const Site& site, const Table& table, const catalog::AnyMetadata& reported) {
  CARBON_ASSIGN(const json::Value value,
                catalog::read_metadata_file(site.context, table.metadata_file, "Cannot read " + table.metadata_file));
  CARBON_ASSIGN(const catalog::AnyMetadata stored, catalog::parse_metadata(table.kind, value));
  const std::string_view what = difference(stored, reported);
  if (what.empty()) return {};
  return commit_failed("{} and the {} differ in the {}", table.metadata_file, site.upstream->name(), what);
}

Result<void> check_settled(const Site& site, const Result<std::vector<Intent>>& intents, bool awaited_too) {
  CARBON_TRY(intents);
  for (const Intent& intent : *intents) {
    if (!awaited_too && intent.is_awaited(site.now_ms())) continue;
    return commit_failed(
        "The {} has not answered a commit that {} sent at {}, which may land yet. Try again later, or see `carbon "
        "cutover abandon`",
        site.upstream->name(), intent.sender.name, iso_time(intent.time_ms));
  }
  return {};
}

/// Fails once for each recent commit that has not passed Carbon, whichever request was the first to notice it.
Result<void> check_at_rest(const Site& site, const Table& table) {
  const std::string warning = event_of(table, "cutover-refused");
  const database::Statement select{
      "SELECT type, time_ms FROM ledger WHERE tenant_id = $1 AND object_id = $2 AND type IN ($3, $4)"
      " ORDER BY seq DESC LIMIT 1",
      {site.tenant(), table.id_text(), event_of(table, "bypassed"), warning}};
  CARBON_ASSIGN(const database::Rows last, site.context.catalog().database.read(select));
  if (last.empty() || last[0][0].text() == warning || last[0][1].integer() < site.now_ms() - rest_ms) return {};
  CARBON_TRY(site.change([&](Change& change) -> Result<void> {
    change.record(table, warning, {});
    return {};
  }));
  return commit_failed("It has moved at the {} without passing Carbon, as seen at {}. Stop that writer, and try again",
                       site.upstream->name(), iso_time(last[0][1].integer()));
}

TableName home_of(const View& view, const Table& table, const std::optional<Remnant>& remnant) {
  if (!view.tenant()->upstream->mapped) return view.name_of(table);
  return remnant ? remnant->source : opaque_name(*view.tenant(), table.id);
}

Result<void> withdraw(const Site& site, const Remnant& remnant, std::optional<Keep> keep, Hold* hold = nullptr) {
  CARBON_ASSIGN(const Found found, find(site, remnant));
  CARBON_ASSIGN(const std::optional<Entry> kept, remove_entry(site, remnant, found, keep, hold));
  return site.change([&](Change& change) -> Result<void> {
    erase_remnant(change.draft(), remnant.table);
    if (const TablePtr table = change.state().table(remnant.table); kept && table && table->purge) {
      Table spared = *table;
      spared.purge = false;
      change.record(*change.draft().put(spared), event_of(spared, "purge-withheld"), {});
    }
    return {};
  });
}

bool is_needed(const View& view, const Remnant& remnant) {
  const TablePtr table = view.state().table(remnant.table);
  return table && table->stage == catalog::Stage::live && home_of(view, *table, remnant) == remnant.source;
}

Failure is_taken(const Site& site, const TableName& name) {
  return commit_failed("The {} has something else named {}", site.upstream->name(), name.text());
}

/// Removes the table's old entry, unless that is the one to go on from. Then it gives it.
Result<std::optional<Entry>> clear_place(const Site& site, Hold& hold, const Remnant& remnant,
                                         std::optional<Keep> keep) {
  CARBON_ASSIGN(Found found, find(site, remnant));
  if (found.state == State::another) return is_taken(site, remnant.source);
  if (keep != Keep::carbon) CARBON_TRY(check_not_missing(site, remnant, found));
  const bool is_current = found.state == State::same && remnant.file == hold.table()->metadata_file;
  if (is_current && remnant.dropped_by_ms <= site.now_ms()) return std::move(found.entry);
  return remove_entry(site, remnant, found, keep, &hold);
}

/// As clear_place(), for a name at which no entry of the table is known.
Result<std::optional<Entry>> clear_new_place(const Site& site, Hold& hold, const TableName& home,
                                             std::optional<Keep> keep) {
  const Table& table = *hold.table();
  CARBON_TRY(free_name(site, home));
  CARBON_ASSIGN(const std::optional<Entry> entry, site.upstream->load(table.kind, home));
  if (!entry) return std::nullopt;
  if (catalog::uuid_of(entry->metadata) != table.uuid) return is_taken(site, home);
  Remnant remnant;
  CARBON_TRY(site.change_as_system([&](Change& change) -> Result<void> {
    CARBON_TRY(hold.confirm(change));
    CARBON_ASSIGN(remnant, recall(change.draft(), table, home));
    return {};
  }));
  return clear_place(site, hold, remnant, keep);
}

/// Gives the upstream the held table's version, and gives what it then has.
Result<Entry> offer(const Site& site, Hold& hold, const TableName& home) {
  const TablePtr table = hold.table();
  // Noted first, so that if this is cut short the upstream's entry is known for Carbon's own, and its file is kept.
  TablePtr noted;
  CARBON_TRY(site.change_as_system([&](Change& change) -> Result<void> {
    CARBON_TRY(hold.confirm(change));
    store(change.draft(), Remnant{table->id, table->kind, home, table->uuid, table->metadata_file, site.now_ms()});
    noted = Hold::hand(change, table->id,
                       {.left_file = table->metadata_file, .held_until_ms = table->custody->held_until_ms});
    change.record(*noted, event_of(*noted, "offered"), {{"source", home.to_json()}});
    return {};
  }));
  hold.renew(noted);
  CARBON_ASSIGN(const catalog::MetadataPtr copy, site.copy_of(*table));
  CARBON_ASSIGN(Entry entry, site.upstream->add_and_load(table->kind, home, *copy));
  CARBON_ASSIGN(const catalog::AnyMetadata own, site.metadata_of(*table));
  if (const std::string_view what = difference(entry.metadata, own); table->kind == Kind::table && !what.empty()) {
    return commit_failed("What the {} has made of it differs in the {}", site.upstream->name(), what);
  }
  return entry;
}

/// Gives the held table's pointer to the upstream, which has `entry` under the name `home`.
Result<void> front_again(const Site& site, const Hold& hold, const TableName& home, const Entry& entry) {
  CARBON_ASSIGN(const View view, site.latest());
  const TablePtr& table = hold.table();
  catalog::NextVersion next(view.name_of(*table), {table}, {});
  const bool differs = entry.file != table->metadata_file;
  if (differs) CARBON_TRY(adopt_entry(site, view, next, entry));
  return site.change([&](Change& change) -> Result<void> {
    CARBON_TRY(hold.confirm(change));
    erase_remnant(change.draft(), table->id);
    const TablePtr row = Hold::hand(change, table->id, {.space = home.space, .name = home.leaf});
    next.entry.detail = {{"source", home.to_json()}, {"metadata_location", entry.file}};
    if (!differs) {
      change.record(*row, event_of(*row, "rolled-back"), next.entry.detail);
      return {};
    }
    catalog::vouch_for_history(next, entry.metadata);
    next.event = "rolled-back";
    next.row.custody = row->custody;
    next.row.is_protected = row->is_protected;
    return keep(change, next, next.row).transform([](const TablePtr&) {});
  });
}

/// Leaves the upstream no entry for a table that is Carbon's. `hold` is begun if there is work, unless it has been.
Result<void> finish_cutover(const Site& site, const Table& table, Hold& hold, std::optional<Keep> keep) {
  CARBON_ASSIGN(const std::optional<Remnant> remnant, remnant_of(site, table.id));
  if (!remnant) return {};
  CARBON_ASSIGN(const Found found, find(site, *remnant));
  if (keep != Keep::carbon) CARBON_TRY(check_not_missing(site, *remnant, found));
  if (!hold.table() && (found.stands() || !remnant->is_gone())) CARBON_TRY(hold.begin(table));
  CARBON_TRY(remove_entry(site, *remnant, found, keep, &hold));
  return check_location_unshared(site, *remnant, found);
}

/// After a cutover that could not be finished: gives the pointer back, if the entry is untouched and Carbon has had no
/// commit. `before` is the row as it was while fronted.
Result<void> undo_cutover(const Site& site, const Hold& hold, const Table& before, const Entry& entry) {
  CARBON_ASSIGN(const std::optional<Remnant> remnant, remnant_of(site, before.id));
  if (!remnant || remnant->dropped_by_ms != 0) return commit_failed("Its entry may have been dropped");
  return front_again(site, hold, source_of(before), entry);
}

}  // namespace

Result<void> take(const Site& site, ObjectId id, std::optional<Keep> choice) {
  if (choice == Keep::upstream) return bad_request("To keep the upstream's version, roll the table back");
  CARBON_ASSIGN(const TablePtr found, await_release(site, {{}, tenancy::table_id_text(id)}));
  if (!found) return catalog::no_such(Kind::table, tenancy::table_id_text(id));
  CARBON_ASSIGN(const TablePtr before, follow(site, found, {.settles = true}));
  if (before->stage != catalog::Stage::live) return commit_failed("The {} no longer has it", site.upstream->name());
  Hold hold(site);
  if (!before->is_fronted()) return finish_cutover(site, *before, hold, choice);
  CARBON_TRY(check_at_rest(site, *before));
  CARBON_TRY(check_settled(site, intents_of(site, id), false));
  if (!choice) {
    CARBON_TRY(check_drop_keeps_files(
        site, "The table stays fronted. To cut over and leave its entry standing, run `apply` with --keep carbon"));
  }

  CARBON_TRY(hold.begin(*before));
  CARBON_TRY(hold.drain());
  const Table table = *hold.table();
  CARBON_TRY(check_at_rest(site, table));
  CARBON_ASSIGN(const catalog::AnyMetadata metadata, site.metadata_of(table));
  CARBON_TRY(verify_file(site, table, metadata));
  TablePtr taken;
  CARBON_TRY(site.change([&](Change& change) -> Result<void> {
    CARBON_TRY(hold.confirm(change));
    CARBON_TRY(check_settled(site, intents_of(change.draft(), id), true));
    store(change.draft(), Remnant{id, table.kind, source_of(table), table.uuid, table.metadata_file});
    // It stays held, so that the cutover can be undone until the entry is gone.
    taken = Hold::hand(change, id, {.left_file = table.metadata_file, .held_until_ms = table.custody->held_until_ms});
    change.record(*taken, event_of(table, "cut-over"),
                  {{"source", source_of(table).to_json()}, {"metadata_location", table.metadata_file}});
    return {};
  }));
  hold.renew(taken);

  Result<void> finished = finish_cutover(site, *taken, hold, choice);
  if (finished || choice || !undo_cutover(site, hold, table, {table.metadata_file, metadata})) return finished;
  if (failed_with(finished, ErrorKind::unavailable)) return finished;
  // If a commit there was the cause, it is now an ordinary bypass.
  CARBON_ASSIGN(const TablePtr fronted, site.latest(id));
  CARBON_ASSIGN(const TablePtr followed, follow(site, fronted));
  CARBON_TRY(check_at_rest(site, *followed));
  return commit_failed("It has not been cut over. {}", finished.error().message);
}

Result<void> give_back(const Site& site, ObjectId id, std::optional<Keep> choice) {
  CARBON_ASSIGN(const TablePtr found, await_release(site, {{}, tenancy::table_id_text(id)}));
  if (!found) return catalog::no_such(Kind::table, tenancy::table_id_text(id));
  if (found->is_fronted()) return {};
  Hold hold(site);
  CARBON_TRY(hold.begin(*found));
  CARBON_ASSIGN(const View view, site.latest());
  CARBON_ASSIGN(const std::optional<Remnant> remnant, remnant_of(site, id));
  const TableName home = home_of(view, *hold.table(), remnant);
  if (remnant && remnant->source != home) CARBON_TRY(withdraw(site, *remnant, choice, &hold));

  const bool is_ours = remnant && remnant->source == home;
  CARBON_ASSIGN(std::optional<Entry> entry,
                is_ours ? clear_place(site, hold, *remnant, choice) : clear_new_place(site, hold, home, choice));
  if (!entry) {
    CARBON_ASSIGN(entry, offer(site, hold, home));
  }
  return front_again(site, hold, home, *entry);
}

Result<void> free_name(const Site& site, const TableName& source) {
  CARBON_ASSIGN(const std::vector<Remnant> remains, remains_at(site, source));
  CARBON_ASSIGN(const View view, site.latest());
  for (const Remnant& remnant : remains) {
    if (!is_needed(view, remnant)) CARBON_TRY(withdraw(site, remnant, std::nullopt));
  }
  return {};
}

Result<std::vector<std::string>> withdraw_remains(const Site& site, std::optional<Keep> keep) {
  CARBON_ASSIGN(const std::vector<Remnant> remains, all_remains(site));
  CARBON_ASSIGN(const View view, site.latest());
  std::vector<std::string> left;
  for (const Remnant& remnant : remains) {
    if (remnant.is_gone() || is_needed(view, remnant)) continue;
    const Result<void> gone_there = withdraw(site, remnant, keep);
    if (failed_with(gone_there, ErrorKind::unavailable)) return Failure(gone_there.error());
    if (!gone_there) left.push_back(gone_there.error().message);
  }
  return left;
}

}  // namespace carbon::cutover
