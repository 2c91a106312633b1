#include "auth/object_name.h"

#include "auth/context.h"

namespace carbon::catalog {

ObjectName ObjectName::foreign(const Path& coordinate) {
  ObjectName name{.connection = coordinate.front()};
  if (coordinate.size() > 1) name.space = {coordinate[1]};
  if (coordinate.size() > 2) name.table = coordinate[2];
  return name;
}

Path ObjectName::coordinate() const {
  Path path{connection.value()};
  path.append_range(space);
  if (table) path.push_back(*table);
  return path;
}

json::Object ObjectName::to_json() const {
  if (registered) return {{registered_kind, registered->text()}};
  json::Object on;
  if (document) on["document"] = document->text();
  if (source) on["source"] = *source;
  if (connection) on["connection"] = *connection;
  if (!space.empty()) on["namespace"] = json::to_array(space);
  if (table) on["table"] = *table;
  return on;
}

Result<void> ObjectName::validate() const {
  if (document && (source || connection || table || !space.empty()))
    return bad_request("A document is named by itself");
  if (source && (connection || table || !space.empty())) return bad_request("A source is named by itself");
  if (connection && (space.size() > 1 || (table && space.empty())))
    return bad_request("In a connection, the namespace is one schema, as in [\"public\"]");
  return {};
}

Result<access::Target> find_object(const View& view, const ObjectName& name, std::optional<Privilege> needed) {
  if (name.registered) {
    CARBON_TRY(view.find_registered(name.registered_kind, *name.registered, needed));
    return view.state().target(*name.registered);
  }
  if (name.document) {
    CARBON_TRY(view.find_registered(document_kind_name, name.document->id, needed));
    return view.state().target(name.document->id);
  }
  if (name.source) {
    const RowKind* kind = view.context().catalog().registry.kind_named(source_kind_name);
    const RegisteredPtr named = view.state().registered_named(*kind, {}, *name.source);
    const auto found = view.find_registered(kind->name, named ? named->id : ObjectId{}, needed);
    if (failed_with(found, ErrorKind::not_found)) return not_found("There is no source {}", *name.source);
    return found.transform([&](const RegisteredPtr& source) { return view.state().target(source->id); });
  }
  if (name.connection) return view.find_foreign(name.coordinate(), needed).transform(&Foreign::target);
  if (const auto id = name.table.and_then(tenancy::parse_table_id); id && view.state().foreign(*id)) {
    const Result<ForeignPtr> found = view.find_foreign(view.state().coordinate_of(*id), needed);
    // The refusal of a hidden one would have its name.
    if (found || failed_with(found, ErrorKind::forbidden)) return found.transform(&Foreign::target);
  }
  if (name.table) {
    CARBON_ASSIGN(const View::Found found, view.find_table(std::nullopt, {name.space, *name.table}, needed));
    return found.table->target();
  }
  if (!name.space.empty()) return view.find_namespace(name.space, needed).transform(&Namespace::target);
  CARBON_TRY(view.require_on_tenant(needed));
  return access::Target{};
}

Result<access::Target> find_seen_or_managed(const View& view, const ObjectName& name) {
  const TablePtr table = name.table && !name.connection ? view.resolve({name.space, *name.table}) : nullptr;
  const ObjectId id = table ? table->id : name.document.value_or(tenancy::TableId()).id;
  const bool manages = !id.is_nil() && view.decide(view.state().target(id)).held.has(Privilege::catalog_manage_access);
  return find_object(view, name, manages ? std::optional(Privilege::catalog_manage_access) : std::nullopt);
}

ObjectName object_name(const View& view, ObjectId id) {
  if (const RegisteredPtr other = view.state().registered(id)) {
    if (other->kind->name == document_kind_name) return {.document = tenancy::TableId{id}};
    if (other->kind->name == source_kind_name) return {.source = other->name};
    return {.registered = id, .registered_kind = std::string(other->kind->name)};
  }
  if (view.state().foreign(id)) return ObjectName::foreign(view.state().coordinate_of(id));
  const TablePtr table = view.state().table(id);
  if (!table) return {.space = view.state().path_of(id)};
  return {.space = view.name_of(*table).space, .table = table->name};
}

bool is_dropped(const State& state, ObjectId id) {
  const TablePtr table = state.table(id);
  const RegisteredPtr other = state.registered(id);
  return (table && table->drop) || (other && other->is_dropped);
}

}  // namespace carbon::catalog
