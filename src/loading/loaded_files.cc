#include "loading/loaded_files.h"

#include "base/codec.h"
#include "base/encoding.h"
#include "lineage/edges.h"

namespace carbon::loading {
namespace {

database::Statement select_between(TenantId tenant, ObjectId table, std::string_view first, std::string_view last) {
  return {"SELECT file, etag FROM loaded_files WHERE tenant_id = $1 AND table_id = $2 AND file >= $3 AND file <= $4",
          {tenant, table, to_hex(first), to_hex(last)}};
}

Result<void> check_not_loaded(catalog::Draft& draft, ObjectId table, std::span<const Pending::File> files) {
  std::vector<database::Statement> selects;
  selects.reserve(files.size());
  for (const Pending::File& file : files)
    selects.push_back(select_between(draft.tenant(), table, file.path, file.path));
  CARBON_ASSIGN(const std::vector<database::Rows> found, draft.transaction().run_all(selects));
  for (const auto& [file, rows] : std::views::zip(files, found)) {
    if (!rows.empty())
      return unprocessable("Another statement has loaded {} meanwhile. Nothing was written; send this one again",
                           file.path);
  }
  return {};
}

/// A load that sets all its rows aside commits only to the table that has those.
Result<void> record_load(catalog::Change& change, const catalog::TablePtr& before, const catalog::Table& after,
                         const ledger::Entry& entry) {
  const identity::Caller& caller = change.context().caller();
  if (!caller.engine || entry.type.empty()) return {};
  catalog::Draft& draft = change.draft();
  CARBON_ASSIGN(const std::optional<std::string> text, catalog::EngineOperations::loading_of(draft, caller.operation));
  if (!text) return {};
  const auto pending = json::read_stored<Pending>(json::parse_stored(*text).value());

  lineage::Flow flow{.target = {after.id_text(), entry.snapshot_id}, .known_by = "sql", .run = caller.operation.text()};
  for (const std::string& origin : pending.origins) flow.sources.push_back({origin});
  lineage::store_flow(draft, caller, flow);

  const catalog::TablePtr named =
      change.resolve({{pending.table.begin(), pending.table.end() - 1}, pending.table.back()});
  if (pending.table_id && (!named || named->id != *pending.table_id))
    return unprocessable("{} was dropped or renamed during the load. Nothing was written",
                         catalog::path_text(pending.table));
  if (!pending.table_id && (before || !named || named->id != after.id)) return {};
  if (pending.replaces)
    draft.write({"DELETE FROM loaded_files WHERE tenant_id = $1 AND table_id = $2", {draft.tenant(), named->id}});
  if (!pending.may_repeat && !pending.files.empty()) CARBON_TRY(check_not_loaded(draft, named->id, pending.files));
  for (const Pending::File& file : pending.files) {
    draft.write(
        {"INSERT INTO loaded_files (tenant_id, table_id, file, etag) VALUES ($1, $2, $3, $4)"
         " ON CONFLICT (tenant_id, table_id, file) DO UPDATE SET etag = $4",
         {draft.tenant(), named->id, to_hex(file.path), file.etag}});
  }
  return {};
}

}  // namespace

Result<void> expect_commit(const catalog::Context& context, const Pending& pending) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    catalog::EngineOperations::set_loading(change.draft(), context.caller().operation,
                                           json::serialize(json::write(pending)));
    return {};
  });
}

Result<std::map<std::string, std::string>> find_loaded(const catalog::Context& context, ObjectId table,
                                                       std::span<const storage::FileInfo> files) {
  std::map<std::string, std::string> etags;
  if (files.empty()) return etags;
  const auto [first, last] = std::ranges::minmax_element(files, {}, &storage::FileInfo::file);
  CARBON_ASSIGN(const database::Rows rows,
                context.catalog().database.read(select_between(context.tenant().id, table, first->file, last->file)));
  for (const database::Row& row : rows) etags.emplace(from_hex(row[0].text()).value(), row[1].text());
  return etags;
}

void add_loaded_files(catalog::Catalog& catalog) {
  catalog.registry.add_table("loaded_files", {{"table", "table_id"}});
  catalog.participants.emplace_back(record_load);
}

}  // namespace carbon::loading
