#include "tables/inspect.h"

namespace carbon::catalog {

Result<Page<TableInfo>> find_tables(const Context& context, const TableFilter& filter, const PageRequest& request) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  const std::optional<ObjectId> after = request.after.empty() ? ObjectId{} : ObjectId::parse(request.after);
  if (!after) return bad_cursor();
  Page<TableInfo> page(request);
  view.state().scan_all_tables(*after, [&](const TablePtr& table) {
    if (table->stage != filter.stage || (filter.name && *filter.name != table->name)) return true;
    TableName name = view.name_of(*table);
    const bool below = std::ranges::mismatch(filter.space, name.space).in1 == filter.space.end();
    return !below || !view.decide(table->target()).visible || page.add({table, std::move(name)}, table->id.hex());
  });
  return page;
}

Result<TableInfo> describe_table(const Context& context, ObjectId id) {
  CARBON_ASSIGN(const View view, context.view());
  const TablePtr table = view.state().table(id);
  if (!table || (table->stage != Stage::live && table->stage != Stage::trashed)) {
    return no_such(Kind::table, tenancy::table_id_text(id));
  }
  const access::Decision decision = view.decide(table->target());
  const bool only_manages = !decision.visible && decision.held.has(Privilege::catalog_manage_access);
  CARBON_TRY(view.check_table(table, only_manages ? std::optional(Privilege::catalog_manage_access) : std::nullopt));
  return TableInfo{table, view.name_of(*table)};
}

Result<void> report_usage(const Context& context, const TableName& name, Report report) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const View::Found found, view.find_table(Kind::table, name, std::nullopt));
  context.catalog().usage.count(context.tenant().id, found.table->id, report, context.catalog().clock.now_ms());
  return {};
}

Result<std::vector<ledger::Entry>> read_ledger(const Context& context, const ledger::Query& query,
                                               std::optional<OperationId> after_operation) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_TRY(view.require_on_tenant(Privilege::audit_read));
  const auto lost = [&] {
    return gone("The ledger has no such entry {}. If it once had, it has been rewound: read it again from the start",
                query.after);
  };
  if (query.after > view.state().revision.seq) return lost();
  if (after_operation) {
    CARBON_ASSIGN(const auto last, ledger::read_entries(context.catalog().database, context.tenant().id,
                                                        {.after = query.after - 1, .limit = 1}));
    if (last.empty() || last.front().operation != *after_operation) return lost();
  }
  CARBON_ASSIGN(auto entries, ledger::read_entries(context.catalog().database, context.tenant().id, query));
  for (ledger::Entry& entry : entries) {
    const std::optional<ObjectId> table = entry.object_id.and_then(tenancy::parse_table_id);
    const json::Value* named = entry.detail.if_contains("referenced_id");
    const auto other = named != nullptr ? tenancy::parse_table_id(named->as_string()) : table;
    if (!table || !(view.is_restricted(*table) || view.is_restricted(other.value()))) continue;
    // What checks, upkeep and a rebuild of the facts have found.
    for (const char* key : {"count", "message", "differences", "files", "bytes", "orphans", "missing_files"})
      entry.detail.erase(key);
  }
  return entries;
}

Result<json::Array> read_access_events(const Context& context, std::int64_t after, std::size_t limit,
                                       bool newest_first) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_TRY(view.require_on_tenant(Privilege::audit_read));
  return context.catalog().access_log.read(context.tenant().id, after, limit, newest_first);
}

}  // namespace carbon::catalog
