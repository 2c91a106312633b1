#include "auth/view.h"

#include <utility>

#include "access/restriction.h"
#include "auth/context.h"

namespace carbon::catalog {
namespace {

/// Completes "may not ... the object".
std::string_view deed_of(Privilege privilege) {
  switch (privilege) {
    case Privilege::table_read_properties: return "load";
    case Privilege::document_read:
    case Privilege::table_read_data: return "read";
    case Privilege::document_write: return "edit";
    case Privilege::table_write_properties: return "alter";
    case Privilege::table_write_data: return "write to";
    case Privilege::table_create: return "create a table or view in";
    case Privilege::namespace_create: return "create or alter a namespace in";
    case Privilege::table_drop: return "drop, undrop or move";
    case Privilege::namespace_drop: return "drop";
    case Privilege::catalog_manage_access: return "manage access to";
    case Privilege::audit_read: return "read the audit of";
    case Privilege::tenant_create: return "create a tenant on";
    case Privilege::metrics_read: return "read the metrics of";
    default: return "manage";
  }
}

}  // namespace

Result<std::optional<access::Decision>> View::authorize(access::Target target, std::optional<Privilege> needed) const {
  const access::Decision decision = decide(target);
  if (needed ? decision.held.has(*needed) : decision.visible) {
    context_.note_read(target, decision.withheld ? policies_restricting(target.id) : std::vector<std::string>());
    return decision;
  }
  const bool is_withheld = needed && decision.withheld && decision.withheld->has(*needed);
  context_.note_refusal(target, needed, is_withheld ? "A policy restricts the caller" : "No grant allows it");
  if (!decision.visible) return std::nullopt;
  const identity::Caller& caller = context_.caller();
  if (is_withheld) {
    std::vector<access::PolicyPtr> policies;
    for (const access::Binding& each : access::restricting(*state_, actor_, target.id)) policies.push_back(each.policy);
    std::string_view deed = *needed == Privilege::table_read_data ? "read all of" : deed_of(*needed);
    if (state_->foreign(target.id)) deed = "use the foreign table";
    return forbidden("{} may not {} {}: it is restricted there by {}", caller.name, deed, describe(target),
                     access::titles_of(policies));
  }
  if (!state_->policies_looking_up(target.id).empty() && needed != Privilege::table_read_data &&
      needed != Privilege::catalog_manage_access) {
    return forbidden("{} may not {} {}, which is a policy's mapping table: it needs {}", caller.name, deed_of(*needed),
                     describe(target),
                     needed == Privilege::table_drop
                         ? "CATALOG_MANAGE_ACCESS"
                         : concat(access::privilege_names[*needed],
                                  ", and for one whom that policy restricts, a grant on the table itself"));
  }
  if (const auto person = caller.acting_for()) {
    return forbidden("{}, acting for {}, may not {} {}: both need {}", caller.name, *person, deed_of(*needed),
                     describe(target), access::privilege_names[*needed]);
  }
  return forbidden("{} may not {} {}: it needs {}", caller.name, deed_of(*needed), describe(target),
                   access::privilege_names[*needed]);
}

TenantPtr View::tenant() const { return state_->tenant(context_.tenant().id); }

std::string View::describe(access::Target target) const {
  if (const RegisteredPtr other = state_->registered(target.id))
    return fmt::format("the {} {}", other->kind->name, other->name);
  if (state_->foreign(target.id)) return path_text(state_->coordinate_of(target.id));
  if (target.level == access::Level::space) return path_text(state_->path_of(target.id));
  if (target.level == access::Level::table) return name_of(*state_->table(target.id)).text();
  return context_.tenant().id.is_nil() ? "this server" : "the tenant " + context_.tenant().name;
}

Result<void> View::require(access::Target target, Privilege needed) const {
  CARBON_ASSIGN(const auto held, authorize(target, needed));
  if (!held) return forbidden("{} needs {} for this", context_.caller().name, access::privilege_names[needed]);
  return {};
}

Result<void> View::require_on_tenant(std::optional<Privilege> needed) const {
  CARBON_TRY(authorize({}, needed));
  return {};
}

Result<NamespacePtr> View::find_namespace(const Path& path, std::optional<Privilege> needed) const {
  if (NamespacePtr space = space_at(path)) {
    CARBON_ASSIGN(const auto held, authorize(space->target(), needed));
    if (held) return space;
  }
  return no_such_namespace("Namespace does not exist: {}", path_text(path));
}

Result<View::Found> View::find_table(std::optional<Kind> kind, const TableName& name,
                                     std::optional<Privilege> needed) const {
  if (TablePtr table = resolve(name); table && table->kind == kind.value_or(table->kind)) {
    CARBON_ASSIGN(const auto held, authorize(table->target(), needed));
    if (held) return Found{std::move(table), held->held, held->withheld};
  }
  return no_such(kind.value_or(Kind::table), name.text());
}

Result<TablePtr> View::find_table(std::optional<Kind> kind, ObjectId id, std::optional<Privilege> needed) const {
  CARBON_ASSIGN(Found found, find_table(kind, TableName{{}, tenancy::table_id_text(id)}, needed));
  return std::move(found.table);
}

Result<View::Found> View::find_under_policies(const TableName& name, Privilege needed) const {
  const TablePtr table = resolve(name);
  const bool is_withheld = table && decide(table->target()).withheld.value_or({}).has(needed);
  return find_table(Kind::table, name, is_withheld ? Privilege::table_read_properties : needed);
}

std::vector<std::string> View::policies_restricting(ObjectId table) const {
  std::set<std::string> titles;
  for (const access::Binding& each : access::restricting(*state_, actor_, table)) titles.insert(each.policy->title());
  return {titles.begin(), titles.end()};
}

Result<View::Found> View::check_table(const TablePtr& table, std::optional<Privilege> needed) const {
  CARBON_ASSIGN(const auto held, authorize(table->target(), needed));
  if (!held) return no_such(Kind::table, table->id_text());
  return Found{table, held->held, held->withheld};
}

Result<ForeignPtr> View::find_foreign(const Path& coordinate, std::optional<Privilege> needed) const {
  if (ForeignPtr found = nearest_foreign(coordinate);
      found && std::to_underlying(found->kind) + 1U == coordinate.size()) {
    CARBON_ASSIGN(const auto held, authorize(found->target(), needed));
    if (held) return found;
  }
  if (coordinate.size() == 1) return not_found("There is no connection {}", coordinate.front());
  if (coordinate.size() == 2) return no_such_namespace("Namespace does not exist: {}", path_text(coordinate));
  return no_such(Kind::table, path_text(coordinate));
}

Result<RegisteredPtr> View::find_registered(std::string_view kind, ObjectId id, std::optional<Privilege> needed) const {
  if (RegisteredPtr found = state_->registered(id); found && found->kind->is_governed && found->kind->name == kind) {
    CARBON_ASSIGN(const auto held, authorize(state_->target(id), needed));
    if (held) return found;
  }
  return not_found("There is no {} {}", kind, tenancy::table_id_text(id));
}

ForeignPtr View::nearest_foreign(const Path& coordinate) const {
  ForeignPtr nearest;
  for (const std::string& name : coordinate) {
    ForeignPtr next = state_->foreign_named(nearest ? nearest->id : ObjectId{}, name);
    if (!next) break;
    nearest = std::move(next);
  }
  return nearest;
}

NamespacePtr View::space_at(const Path& path) const {
  if (NamespacePtr space = state_->space_at(path); space || path.size() != 1) return space;
  const tenancy::Coordinates coordinates = context_.tenant().coordinates();
  return coordinates.is_opaque_namespace(path) ? state_->space_at(coordinates.opaque_namespace()) : nullptr;
}

TablePtr View::resolve(const TableName& name) const {
  const NamespacePtr space = space_at(name.space);
  const std::optional<ObjectId> id = tenancy::parse_table_id(name.leaf);
  if (!id) return space ? state_->table_named(space->id, name.leaf) : nullptr;
  if (!space && !name.space.empty() && !context_.tenant().coordinates().is_opaque_namespace(name.space)) return nullptr;
  TablePtr table = state_->table(*id);
  return table && table->stage == Stage::live ? table : nullptr;
}

TableName View::name_of(const Table& table) const {
  return {table.drop ? table.drop->from : state_->path_of(table.parent), table.name};
}

void Change::record(ledger::Entry entry) { draft_.record(context().caller(), std::move(entry)); }

void Change::note_protection() {
  if (const Dependents* dependents = context().catalog().dependents) dependents->follow_protection(*this);
}

void Change::record(const Table& table, std::string type, json::Object detail) {
  for (const auto& field : name_of(table).to_json()) detail[field.key()] = field.value();
  record({.type = std::move(type), .object_id = table.id_text(), .detail = std::move(detail)});
}

}  // namespace carbon::catalog
