#include "cutover/session.h"

#include "auth/authentication.h"
#include "base/text.h"
#include "tables/install.h"

namespace carbon::cutover {

Result<View> Session::latest() const {
  CARBON_ASSIGN(catalog::StatePtr state, context.catalog().states.latest(tenant()));
  if (!state->tenant(tenant())) return no_such_tenant("The tenant {} has just been removed", context.tenant().name);
  return View(context, std::move(state), {});
}

Result<TablePtr> Session::latest(ObjectId table) const {
  CARBON_ASSIGN(const View view, latest());
  const TableName name{{}, tenancy::table_id_text(table)};
  TablePtr found = view.resolve(name);
  if (!found) return catalog::no_such(Kind::table, name.leaf);
  return found;
}

Result<catalog::MetadataPtr> Session::copy_of(const Table& table) const {
  return context.catalog().metadata.get(tenant(), table, Blocking::allowed);
}

Result<catalog::AnyMetadata> Session::metadata_of(const Table& table) const {
  CARBON_ASSIGN(const catalog::MetadataPtr copy, copy_of(table));
  CARBON_ASSIGN(const json::Value value, json::parse_stored(copy->json));
  return catalog::parse_metadata(table.kind, value);
}

Result<void> Session::change(const Edit& edit) const {
  return context.catalog().states.change(tenant(), [&](catalog::Draft& draft) -> Result<void> {
    if (!draft.state().tenant(tenant()))
      return no_such_tenant("The tenant {} has just been removed", context.tenant().name);
    Change made(context, draft, {});
    return edit(made);
  });
}

Result<void> Session::change_as_system(const Edit& edit) const {
  const Context system = context.on_behalf_of(catalog::system_caller());
  return Session{system, upstream}.change(edit);
}

Result<catalog::State> Session::try_out(const Edit& edit) const {
  std::optional<catalog::State> after;
  const Result<void> tried = context.change([&](Change& made) -> Result<void> {
    CARBON_TRY(edit(made));
    after = made.state();
    return gone("It was only tried");
  });
  if (!after || !failed_with(tried, ErrorKind::gone)) return Failure(tried.error());
  return *std::move(after);
}

TableName opaque_name(const catalog::Tenant& tenant, ObjectId table) {
  return {tenant.coordinates().opaque_namespace(), tenancy::table_id_text(table)};
}

std::string event_of(const Table& table, std::string_view event) {
  return concat(catalog::kind_names[table.kind], ".", event);
}

Result<TablePtr> keep(Change& change, const catalog::NextVersion& next, Table row) {
  CARBON_TRY(next.claims.confirm(change));
  row.locations = next.claims.locations();
  catalog::MetadataCopies& copies = change.context().catalog().metadata;
  const TenantId tenant = change.draft().tenant();
  copies.remember(tenant, next.metadata, nullptr);
  change.draft().write(catalog::MetadataCopies::store(tenant, row.id, *next.metadata));
  return catalog::install(change, next, std::move(row));
}

Result<void> adopt_entry(const Session& session, const View& view, catalog::NextVersion& next, const Entry& entry) {
  const std::set<std::string> former =
      next.base ? std::set<std::string>() : catalog::former_locations(entry.metadata, catalog::Stamped::left_out);
  const Result<void> adopted =
      catalog::adopt(view, next, entry.metadata, entry.file, former, "Cannot use " + entry.file);
  if (!failed_with(adopted, ErrorKind::bad_request)) return adopted;
  return forbidden("What the {} has for {} is refused. {}", session.upstream->name(), next.name.text(),
                   adopted.error().message);
}

}  // namespace carbon::cutover
