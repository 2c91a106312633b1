#include "mirror/reconcile.h"

#include <ranges>

#include "connections/tables.h"
#include "mirror/compare.h"

namespace carbon::mirror {
namespace {

using catalog::Foreign;
using catalog::ForeignKind;
using catalog::ForeignPtr;

constexpr const char* hidden_fault = "The connection's user may not read it";

}  // namespace

Reconciler::Reconciler(catalog::Draft& draft, const identity::Caller& caller, Run& run)
    : draft_(draft),
      caller_(caller),
      run_(run),
      connection_(draft.state().foreign(run.connection)),
      suspends_(connections::Settings::of(*connection_).suspend_grants) {}

Result<void> Reconciler::take_names(std::span<const Sighting> sightings) {
  std::vector<const Sighting*> kept;
  std::vector<ForeignPtr> objects;
  for (const Sighting& sighting : sightings) {
    const connections::Listed& listed = sighting.listed;
    const auto child = [&](const ForeignPtr& parent, const std::string& name,
                           const std::string& identity) -> ForeignPtr {
      if (ForeignPtr known = draft_.state().foreign_named(parent->id, name);
          known || sighting.outcome != Sighting::Outcome::present)
        return known;
      ++stored_;
      return connections::claim_child(draft_, *parent, name, identity);
    };
    ForeignPtr object = child(connection_, listed.schema, "");
    if (object && !listed.name.empty()) object = child(object, listed.name, listed.identity);
    if (!object) continue;
    kept.push_back(&sighting);
    objects.push_back(std::move(object));
  }
  CARBON_ASSIGN(const auto entries, read_entries(draft_.transaction(), draft_.tenant(), objects));
  for (const auto& [sighting, object, entry] : std::views::zip(kept, objects, entries))
    CARBON_TRY(take_name(*sighting, *object, entry));
  return {};
}

Result<void> Reconciler::take_name(const Sighting& sighting, Foreign object, const std::optional<Entry>& before) {
  const Foreign was = object;
  Entry entry = before.value_or(Entry{.identity = object.identity});
  if (sighting.outcome == Sighting::Outcome::present) {
    see(sighting.listed, object, entry, before.has_value());
  } else if (sighting.outcome == Sighting::Outcome::hidden) {
    // A table that is made again often lacks the old one's rights.
    if (!sighting.listed.identity.empty() && sighting.listed.identity != entry.identity)
      see(sighting.listed, object, entry, before.has_value());
    entry.fault = hidden_fault;
    ++run_.unseen;
  } else {
    CARBON_ASSIGN(const bool stays, miss(object, entry));
    if (!stays) {
      draft_.erase(object);
      ++stored_;
      return {};
    }
  }
  if (object != was) draft_.put(object);
  if (entry != before) store(draft_, object, entry);
  if (object != was || entry != before) ++stored_;
  return {};
}

void Reconciler::see(const connections::Listed& listed, Foreign& object, Entry& entry, bool is_mirrored) {
  const bool is_new = !is_mirrored || entry.is_gone();
  // An id that only a query has made stands for no decision.
  if (!is_mirrored && !has_local_work(draft_.state(), object.id)) object.identity = listed.identity;
  const bool is_replaced = object.identity != listed.identity;
  if (is_replaced && (!entry.is_replaced || entry.identity != listed.identity)) {
    ++run_.changed;
    record("foreign.replaced", object);
  } else if (is_new) {
    ++run_.added;
  }
  entry.presence = is_new ? Presence::fresh : Presence::known;
  entry.is_view = listed.is_view;
  entry.identity = listed.identity;
  entry.is_replaced = is_replaced;
  entry.has_lineage = false;
  if (entry.fault == hidden_fault) entry.fault.clear();
  object.is_suspended = is_replaced && suspends_;
}

Result<bool> Reconciler::miss(Foreign& object, Entry& entry) {
  CARBON_ASSIGN(const database::Rows edges,
                draft_.transaction().run({"SELECT 1 FROM lineage WHERE tenant_id = $1 AND source = $2 LIMIT 1",
                                          {draft_.tenant(), object.id_text()}}));
  entry.has_lineage = !edges.empty();
  entry.fault.clear();
  // Whatever takes the name next is another table.
  object.is_suspended = object.kind == ForeignKind::table && suspends_;
  if (entry.is_gone()) {
    return entry.has_lineage || has_local_work(draft_.state(), object.id) ||
           !draft_.state().foreign_below(object.id).empty();
  }
  entry.presence = Presence::gone;
  ++run_.gone;
  record("foreign.gone", object);
  return true;
}

Result<void> Reconciler::take_details(const Description& description) {
  const ForeignPtr table = draft_.state().foreign(description.table);
  if (!table) return {};
  CARBON_ASSIGN(const auto entries, read_entries(draft_.transaction(), draft_.tenant(), std::span(&table, 1)));
  if (!entries.front()) return {};
  const Entry& before = *entries.front();
  Entry entry = before;
  entry.fault = description.details ? "" : description.details.error().message;
  if (!description.details) {
    ++run_.unseen;
  } else {
    const Details& now = *description.details;
    CARBON_ASSIGN(const Details last, read_details(draft_.transaction(), draft_.tenant(), table->id, Side::origin));
    CARBON_ASSIGN(Details base, read_details(draft_.transaction(), draft_.tenant(), table->id, Side::base));
    // What the last refresh found has been shown, and becomes the base unless it waits for a person.
    if (!before.has_details || (!before.changes.empty() && !standing_of(draft_.state(), *table, before).is_conflict)) {
      base = before.has_details ? last : now;
      entry.base_comment = before.has_details ? before.comment : description.comment;
      store(draft_, table->id, Side::base, base);
    }
    entry.has_details = true;
    entry.comment = description.comment;
    entry.changes = changes_between(base, now, entry);
    if (now != last || entry.comment != before.comment) {
      store(draft_, table->id, Side::origin, now);
      Foreign renewed = *table;
      ++renewed.details_number;
      draft_.put(renewed);
      ++stored_;
      if (!entry.changes.empty()) record("foreign.changed", *table);
      if (!entry.changes.empty() && !entry.is_replaced) ++run_.changed;
    }
  }
  if (entry != before) store(draft_, *table, entry);
  return {};
}

void Reconciler::record(std::string type, const Foreign& object) {
  const json::Object on = catalog::ObjectName::foreign(draft_.state().coordinate_of(object.id)).to_json();
  draft_.record(caller_, {.type = std::move(type), .object_id = object.id_text(), .detail = {{"on", on}}});
}

void Reconciler::finish() {
  if (stored_ == 0) return;
  const json::Object on = catalog::ObjectName::foreign(run_.coordinate).to_json();
  draft_.record(caller_, {.type = "connection.refreshed",
                          .object_id = connection_->id_text(),
                          .detail = {{"on", on}, {"phase", run_.phase}}});
}

}  // namespace carbon::mirror
