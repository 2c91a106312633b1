#include <algorithm>

#include "api/admin/audit_filter.h"
#include "api/admin/routes.h"
#include "tables/inspect.h"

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

struct EntryFilter {
  std::optional<std::string> type;

  static About about() { return {.notes = {{"type", "Only this type; with a final dot, all that start so"}}}; }
};

struct Entries {
  Raw<std::vector<ledger::ShownEntry>> entries;
  Nullable<std::int64_t> next;

  static About about() { return {.notes = {{"next", next_note}}}; }
};

Result<Entries> read_ledger(const Context& context, const Parameters<LedgerPlace>& place,
                            const Parameters<AuditQuery>& query, const Parameters<EntryFilter>& filter) {
  std::optional<OperationId> operation = place.after_operation;
  const auto log = [&](std::int64_t after, std::size_t limit, bool newest_first) -> Result<json::Array> {
    CARBON_ASSIGN(const auto entries, catalog::read_ledger(context, {after, limit, place.object_id, newest_first},
                                                           std::exchange(operation, std::nullopt)));
    json::Array records;
    for (const ledger::Entry& entry : entries) records.push_back(json::write(ledger::shown(entry)));
    return records;
  };
  CARBON_ASSIGN(Found found,
                page_of(log, place.after, place.size.limit, query, json::write_object<EntryFilter>(filter)));
  return Entries{std::move(found.records), found.next};
}

struct EventPlace {
  LedgerPlace place;

  static About about() { return {.flat = "place", .omitted = "after_operation"}; }
};

struct EventFilter {
  std::optional<std::string> action;
  std::optional<OneOf<"allowed denied">> outcome;

  static About about() { return {.notes = {{"action", "Only this action; with a final dot, all that start so"}}}; }
};

struct Events {
  Raw<std::vector<ledger::CountedEvent>> events;
  Nullable<std::int64_t> next;

  static About about() { return {.notes = {{"next", next_note}}}; }
};

Result<Events> read_events(const Context& context, const Parameters<EventPlace>& from,
                           const Parameters<AuditQuery>& query, const Parameters<EventFilter>& filter) {
  json::Object wanted = json::write_object<EventFilter>(filter);
  if (from.place.object_id) wanted["object_id"] = *from.place.object_id;
  const Log log = std::bind_front(catalog::read_access_events, std::cref(context));
  CARBON_ASSIGN(Found found, page_of(log, from.place.after, from.place.size.limit, query, std::move(wanted)));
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
