#include <algorithm>

#include "api/admin/audit_filter.h"
#include "api/admin/routes.h"
#include "tables/inspect.h"

namespace carbon::api::admin {
namespace {
namespace audit_handlers {

constexpr std::size_t filtered_batch = 2000;
/// A filter that finds little gives a short page with a cursor, instead of holding a worker.
constexpr std::size_t max_looked_at = 50'000;

/// The records that follow `after` in the order asked for; fewer than `limit` only at the end.
using Log = std::function<Result<json::Array>(std::int64_t after, std::size_t limit, bool newest_first)>;

Answer page_of(const Call& call, std::string_view key, std::span<const std::string_view> fields, const Log& log) {
  CARBON_ASSIGN(const std::size_t limit, limit_in_query(call));
  CARBON_ASSIGN(std::int64_t after, call.query_number("after", 0, 0, INT64_MAX));
  CARBON_ASSIGN(const auto order, call.query("order"));
  if (order && order != "asc" && order != "desc") return bad_request("order must be asc or desc, not \"{}\"", *order);
  const bool newest_first = order == "desc";
  CARBON_ASSIGN(const AuditFilter filter, AuditFilter::in_query(call, fields));
  const auto is_past_the_end = [&](const json::Value& record) {
    return newest_first ? filter.is_too_old(record) : filter.is_too_new(record);
  };

  json::Array items;
  const auto page = [&](const json::Value& next) {
    return http::json_response(json::Object{{key, items}, {"next", next}});
  };
  const std::size_t batch = filter.is_empty() ? limit + 1 : filtered_batch;
  for (std::size_t looked_at = 0; looked_at < max_looked_at; looked_at += batch) {
    CARBON_ASSIGN(const json::Array records, log(after, batch, newest_first));
    for (const json::Value& record : records) {
      if (filter.admits(record)) {
        if (items.size() == limit) return page(after);
        items.push_back(record);
      }
      after = record.at("seq").to_number<std::int64_t>();
    }
    // Replicas' clocks differ a little, so one record past the end proves nothing.
    if (records.size() < batch || std::ranges::all_of(records, is_past_the_end)) return page(nullptr);
  }
  return page(after);
}

Result<std::optional<OperationId>> operation_in_query(const Call& call) {
  CARBON_ASSIGN(const auto text, call.query("after_operation"));
  const std::optional<OperationId> operation = text.and_then(OperationId::parse);
  if (text && !operation) return bad_request("after_operation must be the operation_id of the entry `after`");
  return operation;
}

Answer read_ledger(Call& call) {
  constexpr auto fields = std::to_array<std::string_view>({"principal", "type", "operation_id"});
  CARBON_ASSIGN(const auto object_id, call.query("object_id"));
  CARBON_ASSIGN(auto operation, operation_in_query(call));
  const auto log = [&](std::int64_t after, std::size_t limit, bool newest_first) -> Result<json::Array> {
    CARBON_ASSIGN(const auto entries, catalog::read_ledger(call.context, {after, limit, object_id, newest_first},
                                                           std::exchange(operation, std::nullopt)));
    json::Array records;
    for (const ledger::Entry& entry : entries) records.emplace_back(to_json(entry));
    return records;
  };
  return page_of(call, "entries", fields, log);
}

Answer read_access_events(Call& call) {
  constexpr auto fields =
      std::to_array<std::string_view>({"principal", "action", "outcome", "object_id", "operation_id"});
  return page_of(call, "events", fields, std::bind_front(catalog::read_access_events, std::cref(call.context)));
}

}  // namespace audit_handlers
}  // namespace

Result<std::vector<ledger::Entry>> entries_in_query(const Call& call) {
  ledger::Query query;
  CARBON_ASSIGN(query.limit, limit_in_query(call));
  CARBON_ASSIGN(query.after, call.query_number("after", 0, 0, INT64_MAX));
  CARBON_ASSIGN(query.object_id, call.query("object_id"));
  CARBON_ASSIGN(const auto operation, audit_handlers::operation_in_query(call));
  return catalog::read_ledger(call.context, query, operation);
}

void add_audit_routes(const RouteGroup& group) {
  using namespace audit_handlers;
  group.add({"GET", "/ledger", "ledger.read", read_ledger});
  group.add({"GET", "/access-events", "access-events.read", read_access_events});
}

}  // namespace carbon::api::admin
