#include "iceberg/scan/calendar.h"
#include "lineage/graph.h"
#include "sql/statement.h"
#include "tables/inspect.h"
#include "tables/past_names.h"
#include "warehouse/parsing.h"
#include "warehouse/system_table.h"

namespace carbon::warehouse {
namespace {

using connections::Type;
using MoreRows = Result<std::optional<SystemTable::Rows>>;

constexpr std::size_t audit_page = 1000;

Result<json::Value> name_of_object(catalog::AuditNames& names, const json::Value& id) {
  CARBON_ASSIGN(const auto name, id.is_string() ? names.of(std::string(id.get_string())) : std::nullopt);
  return name ? cell(name->text) : json::Value();
}

Result<SystemTable::Batches> ledger_entries(const catalog::Context& context, const SystemTable::Hints& hints) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  const std::int64_t last = view.state().revision.seq;
  ledger::Query query{
      .after = std::min(hints.above("seq"), last), .limit = audit_page, .object_id = hints.only_value("object_id")};
  return [&context, names = catalog::AuditNames(view), last, query]() mutable -> MoreRows {
    CARBON_ASSIGN(const std::vector<ledger::Entry> entries, catalog::read_ledger(context, query, std::nullopt));
    SystemTable::Rows rows;
    for (const ledger::Entry& entry : entries) {
      if (entry.seq > last) break;
      query.after = entry.seq;
      CARBON_ASSIGN(const json::Value name, name_of_object(names, json::nullable(entry.object_id)));
      rows.push_back(
          {entry.seq, entry.time_ms, entry.type, entry.principal, json::nullable(entry.acting_for), entry.channel,
           entry.operation.text(), json::nullable(entry.object_id),
           catalog::name_in(entry.detail).transform([](const std::string& then) { return cell(then); }).value_or(name),
           json::nullable(entry.snapshot_id), json::serialize(entry.detail)});
    }
    return rows.empty() ? std::nullopt : std::optional(std::move(rows));
  };
}

Result<SystemTable::Batches> access_events(const catalog::Context& context, const SystemTable::Hints& hints) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const json::Array newest, catalog::read_access_events(context, 0, 1, true));
  const std::int64_t last = newest.empty() ? 0 : newest.front().at("seq").as_int64();
  return [&context, names = catalog::AuditNames(view), last, after = hints.above("seq")]() mutable -> MoreRows {
    if (after >= last) return std::nullopt;
    const std::size_t limit = std::min(audit_page, static_cast<std::size_t>(last - after));
    CARBON_ASSIGN(const json::Array events, catalog::read_access_events(context, after, limit, false));
    if (events.empty()) return std::nullopt;
    SystemTable::Rows rows;
    for (const json::Value& event : events) {
      after = event.at("seq").as_int64();
      const auto time_ms =
          static_cast<std::int64_t>(iceberg::parse_moment(event.at("time").as_string()).value() / 1'000'000);
      json::Array& row = rows.emplace_back(json::Array{after, time_ms});
      const json::Value& object = event.at("object_id");
      CARBON_ASSIGN(const json::Value name, name_of_object(names, object));
      row.insert(row.end(), {object, name});
      for (const char* key :
           {"principal", "acting_for", "action", "outcome", "missing_privilege", "operation_id", "count", "restricted"})
        row.push_back(event.get_object().contains(key) ? event.at(key) : json::Value());
      for (const char* list : {"policies", "columns"})
        row.push_back(event.get_object().contains(list) ? json::Value(json::serialize(event.at(list))) : json::Value());
    }
    return rows;
  };
}

Result<SystemTable::Batches> statements(const catalog::Context& context, const SystemTable::Hints&) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  const sql::Whose whose{view.decide({}).held.has(access::Privilege::audit_read)};
  return [&context, whose, after = std::optional<std::string>("")]() mutable -> MoreRows {
    if (!after) return std::nullopt;
    CARBON_ASSIGN(const auto page, sql::list_statements(context, whose, {*after, audit_page}));
    after = page.next();
    SystemTable::Rows rows;
    for (const sql::Statement& each : page.items) {
      const std::optional<sql::ShownFault> fault = each.fault.transform(sql::shown);
      rows.push_back({each.id.text(), each.created_ms, json::nullable(each.started_ms), json::nullable(each.ended_ms),
                      each.principal, json::nullable(each.acting_for), each.engine, sql::state_names[each.state],
                      cell(each.text), cell(fault ? std::string(fault->error_code) : ""),
                      cell(fault ? fault->message : "")});
    }
    return rows;
  };
}

Result<SystemTable::Batches> lineage_edges(const catalog::Context& context, const SystemTable::Hints&) {
  return [&context, after = database::Row()]() mutable -> MoreRows {
    CARBON_ASSIGN(const std::vector<lineage::NamedEdge> edges, lineage::list_edges(context, after));
    if (after.empty()) return std::nullopt;
    const auto number = [](const json::Nullable<json::BigId>& id) {
      return id ? json::Value(id->value) : json::Value();
    };
    SystemTable::Rows rows;
    for (const auto& [source, target, edge] : edges) {
      rows.push_back({source.id, source.name.text(), number(edge.source_snapshot_id), target.id, target.name.text(),
                      number(edge.target_snapshot_id), std::string(edge.known_by), edge.run_id,
                      json::nullable(edge.job), edge.principal, edge.time.ms});
    }
    return rows;
  };
}

}  // namespace

std::vector<SystemTable> audit_tables() {
  return {
      {"ledger",
       {{"seq", Type::int64},
        {"event_time", Type::timestamp},
        {"type"},
        {"principal"},
        {"acting_for"},
        {"channel"},
        {"operation_id"},
        {"object_id"},
        {"object_name"},
        {"snapshot_id", Type::int64},
        {"detail"}},
       ledger_entries,
       "ledger.read",
       access::Privilege::audit_read},
      {"access_events",
       {{"seq", Type::int64},
        {"event_time", Type::timestamp},
        {"object_id"},
        {"object_name"},
        {"principal"},
        {"acting_for"},
        {"action"},
        {"outcome"},
        {"missing_privilege"},
        {"operation_id"},
        {"count", Type::int64},
        {"restricted", Type::boolean},
        {"policies"},
        {"columns"}},
       access_events,
       "access-events.read",
       access::Privilege::audit_read},
      {"statements",
       {{"operation_id"},
        {"created_at", Type::timestamp},
        {"started_at", Type::timestamp},
        {"ended_at", Type::timestamp},
        {"principal"},
        {"acting_for"},
        {"engine"},
        {"state"},
        {"statement"},
        {"error_code"},
        {"error_message"}},
       statements,
       "statement.list"},
      {"lineage",
       {{"source_id"},
        {"source_name"},
        {"source_snapshot_id", Type::int64},
        {"target_id"},
        {"target_name"},
        {"target_snapshot_id", Type::int64},
        {"known_by"},
        {"operation_id"},
        {"job"},
        {"principal"},
        {"event_time", Type::timestamp}},
       lineage_edges,
       "lineage.read"},
  };
}

}  // namespace carbon::warehouse
