#include "tables/former_names.h"

#include "tables/inheritance.h"

namespace carbon::catalog {
namespace {

using access::Protection;

std::string namespace_text(const State& state, const Table& table) {
  return json::serialize(json::to_array(state.path_of(table.parent)));
}

}  // namespace

Result<void> leave_name(Draft& draft, const Table& table) {
  const State& state = draft.state();
  if (table.stage != Stage::live || state.policies_on(table.id).empty()) return {};
  CARBON_ASSIGN(const Protection protection, protection_of(draft, table));
  draft.write(
      {"INSERT INTO former_names (tenant_id, table_id, seq, namespace, name, at_leaving)"
       " VALUES ($1, $2, $3, $4, $5, $6)",
       {draft.tenant(), table.id, state.revision.seq, namespace_text(state, table), table.name,
        protection.stored_text()}});
  return {};
}

Result<void> take_name(Draft& draft, const Table& table, std::optional<std::string_view> outline) {
  // A view shows only what its reader may read, so the protection waits for the next table.
  if (table.kind != Kind::table) return {};
  const std::vector<database::Value> name{draft.tenant(), table.name, namespace_text(draft.state(), table)};
  const database::Statement select{
      "SELECT table_id, at_leaving, at_end FROM former_names WHERE tenant_id = $1 AND name = $2 AND namespace = $3"
      " ORDER BY seq DESC",
      name};
  CARBON_ASSIGN(const database::Rows holders, draft.transaction().run(select));
  if (holders.empty()) return {};
  draft.write({"DELETE FROM former_names WHERE tenant_id = $1 AND name = $2 AND namespace = $3", name});
  for (const database::Row& holder : holders) {
    const auto id = holder[0].id<ObjectId>();
    if (id == table.id) continue;
    const TablePtr former = draft.state().table(id);
    CARBON_ASSIGN(Protection protection, former ? protection_of(draft, *former)
                                                : holder[2].optional_text().transform(Protection::in).value_or({}));
    if (!holder[1].is_null()) protection.keep_only(Protection::in(holder[1].text()));
    CARBON_TRY(inherit(draft, table, outline, id, protection));
  }
  return {};
}

Result<void> keep_protection(Draft& draft, const Table& table) {
  CARBON_ASSIGN(const Protection protection, protection_of(draft, table));
  if (protection.empty()) {
    draft.write({"DELETE FROM former_names WHERE tenant_id = $1 AND table_id = $2", {draft.tenant(), table.id}});
  } else {
    draft.write({"UPDATE former_names SET at_end = $3 WHERE tenant_id = $1 AND table_id = $2",
                 {draft.tenant(), table.id, protection.stored_text()}});
  }
  return {};
}

}  // namespace carbon::catalog
