#include <algorithm>

#include "api/admin/audit_filter.h"
#include "api/admin/routes.h"
#include "tables/inspect.h"
#include "tables/past_names.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace audit_handlers {

constexpr std::size_t filtered_batch = 2000;
/// A filter that finds little gives a short page with a cursor, instead of holding a worker.
constexpr std::size_t max_looked_at = 50'000;

/// The records that follow `after` in the order asked for; fewer than `limit` only at the end.
using Log = std::function<Result<json::Array>(std::int64_t after, std::size_t limit, bool newest_first)>;

struct Found {
  json::Array records;
  std::optional<std::int64_t> next;
};

Result<Found> page_of(const Log& log, std::int64_t after, std::size_t limit, const AuditQuery& query,
                      json::Object wanted) {
  const bool newest_first = query.order == "desc";
  const AuditFilter filter(query, std::move(wanted));
  const auto is_past_the_end = [&](const json::Value& record) {
    return newest_first ? filter.is_too_old(record) : filter.is_too_new(record);
  };
  json::Array items;
  const std::size_t batch = filter.is_empty() ? limit + 1 : filtered_batch;
  for (std::size_t looked_at = 0; looked_at < max_looked_at; looked_at += batch) {
    CARBON_ASSIGN(const json::Array records, log(after, batch, newest_first));
    for (const json::Value& record : records) {
      if (filter.admits(record)) {
        if (items.size() == limit) return Found{items, after};
        items.push_back(record);
      }
      after = record.at("seq").to_number<std::int64_t>();
    }
    // Replicas' clocks differ a little, so one record past the end proves nothing.
    if (records.size() < batch || std::ranges::all_of(records, is_past_the_end)) return Found{items};
  }
  return Found{items, after};
}

struct Named {
  std::optional<std::string> object_name;
  std::optional<std::string> object_kind;

  static About about() {
    return {.notes = {{"object_name", "As the entry has it, or else as the object is called now or was last"},
                      {"object_kind", "Absent once it is gone"}}};
  }
};

/// The caller has AUDIT_READ, or there would be no records.
Result<void> add_names(const View& view, json::Array& records) {
  catalog::AuditNames names(view);
  for (json::Value& record : records) {
    json::Object& fields = record.as_object();
    const json::Value& id = fields.at("object_id");
    CARBON_ASSIGN(const auto name, id.is_string() ? names.of(std::string(id.get_string())) : std::nullopt);
    Named named;
    if (name) named.object_name = name->text;
    if (name && !name->kind.empty()) named.object_kind.emplace(name->kind);
    const json::Value* detail = fields.if_contains("detail");
    if (const auto then = detail != nullptr ? catalog::name_in(detail->as_object()) : std::nullopt)
      named.object_name = then;
    for (const auto& field : json::write_object(named)) fields.insert(field);
  }
  return {};
}

/// What `object` stands for. A principal, a schedule and the like have their name for an id.
Result<std::set<std::string>> ids_asked_for(const View& view, const std::string& object) {
  CARBON_TRY(view.require_on_tenant(access::Privilege::audit_read));
  CARBON_ASSIGN(std::set<std::string> ids, catalog::ids_ever_named(view, object));
  ids.insert(object);
  return ids;
}

struct NamedEntry {
  ledger::ShownEntry entry;
  Named named;

  static About about() { return {.name = "AuditEntry", .flat = "entry named"}; }
};

struct NamedEvent {
  ledger::CountedEvent event;
  Named named;

  static About about() { return {.name = "AuditEvent", .flat = "event named"}; }
};

struct EntryFilter {
  std::optional<std::string> type;
  bool names = false;

  static About about() {
    return {.defaults = "names",
            .notes = {{"type", "Only these, with commas between them; with a final dot, all that start so"},
                      {"names", "Add each object's name and kind, as `object` does too"}}};
  }
};

struct Entries {
  Raw<std::vector<NamedEntry>> entries;
  Nullable<std::int64_t> next;

  static About about() { return {.notes = {{"next", next_note}}}; }
};

Result<Entries> read_ledger(const Context& context, const Parameters<LedgerPlace>& place,
                            const Parameters<AuditQuery>& query, const Parameters<EntryFilter>& filter) {
  CARBON_ASSIGN(const View view, context.view());
  if (query.object && place.object_id) return bad_request("Give object or object_id, not both");
  std::vector<std::optional<std::string>> objects{place.object_id};
  if (query.object) {
    CARBON_ASSIGN(const std::set<std::string> ids, ids_asked_for(view, *query.object));
    objects.assign_range(ids);
  }
  std::optional<OperationId> operation = place.after_operation;
  const auto log = [&](std::int64_t after, std::size_t limit, bool newest_first) -> Result<json::Array> {
    std::vector<ledger::Entry> entries;
    for (const std::optional<std::string>& object : objects) {
      CARBON_ASSIGN(const auto more, catalog::read_ledger(context, {after, limit, object, newest_first},
                                                          std::exchange(operation, std::nullopt)));
      entries.append_range(more);
      std::ranges::sort(entries, {}, [&](const ledger::Entry& entry) { return newest_first ? -entry.seq : entry.seq; });
      entries.resize(std::min(entries.size(), limit));
    }
    json::Array records;
    for (const ledger::Entry& entry : entries) records.push_back(json::write(ledger::shown(entry)));
    return records;
  };
  json::Object wanted;
  if (filter.type) wanted["type"] = *filter.type;
  CARBON_ASSIGN(Found found, page_of(log, place.after, place.size.limit, query, std::move(wanted)));
  if (filter.names || query.object) CARBON_TRY(add_names(view, found.records));
  return Entries{std::move(found.records), found.next};
}

struct EventPlace {
  LedgerPlace place;

  static About about() { return {.flat = "place", .omitted = "after_operation"}; }
};

struct EventFilter {
  std::optional<std::string> action;
  std::optional<OneOf<"allowed denied">> outcome;

  static About about() {
    return {.notes = {{"action", "Only these, with commas between them; with a final dot, all that start so"}}};
  }
};

struct Events {
  Raw<std::vector<NamedEvent>> events;
  Nullable<std::int64_t> next;

  static About about() { return {.notes = {{"next", next_note}}}; }
};

Result<Events> read_events(const Context& context, const Parameters<EventPlace>& from,
                           const Parameters<AuditQuery>& query, const Parameters<EventFilter>& filter) {
  json::Object wanted = json::write_object<EventFilter>(filter);
  if (from.place.object_id) wanted["object_id"] = *from.place.object_id;
  CARBON_ASSIGN(const View view, context.view());
  if (query.object) {
    CARBON_ASSIGN(wanted["object_id"],
                  ids_asked_for(view, *query.object).transform(json::write<std::set<std::string>>));
  }
  const Log log = std::bind_front(catalog::read_access_events, std::cref(context));
  CARBON_ASSIGN(Found found, page_of(log, from.place.after, from.place.size.limit, query, std::move(wanted)));
  CARBON_TRY(add_names(view, found.records));
  return Events{std::move(found.records), found.next};
}

}  // namespace audit_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_audit_routes(const Scope& platform, const Scope& tenant) {
  using namespace audit_handlers;
  platform.add({"GET", "/ledger", "ledger.read", "readPlatformLedger",
                "Every change to operators and the list of tenants, in order"},
               read_ledger);
  platform.add({"GET", "/access-events", "access-events.read", "readPlatformAccessEvents",
                "Reads, refusals, tokens and keys, for operators and the list of tenants"},
               read_events);
  tenant.add({"GET", "/ledger", "ledger.read", "readLedger", "Every change to the tenant, in order"}, read_ledger);
  tenant.add({"GET", "/access-events", "access-events.read", "readAccessEvents",
              "Reads, refusals, tokens and keys, for the tenant"},
             read_events);
}

}  // namespace carbon::api::admin
