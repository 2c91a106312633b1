#include "mirror/browse.h"

#include <algorithm>
#include <ranges>

#include "admin/subjects.h"
#include "auth/context.h"
#include "base/text.h"
#include "lineage/graph.h"
#include "tables/labels.h"

namespace carbon::mirror {
namespace {

using access::Privilege;
using catalog::Foreign;
using catalog::ForeignPtr;

constexpr std::size_t entries_per_read = 500;

bool is_shown(const catalog::View& view, const Foreign& object) {
  const access::Decision decision = view.decide(object.target());
  return decision.visible || decision.held.has(Privilege::connection_manage);
}

json::Object to_json(const catalog::State& state, const Foreign& object, const std::optional<Entry>& known) {
  const Entry entry = known.value_or(Entry());
  const Standing standing = standing_of(state, object, known);
  json::Object out = catalog::to_json(*state.labels(object.id));
  out.insert({{"id", object.id_text()},
              {"kind", catalog::foreign_kinds[object.kind]},
              {"on", catalog::ObjectName::foreign(state.coordinate_of(object.id)).to_json()},
              {"is_view", entry.is_view},
              {"state", sync_names[standing.sync]},
              {"conflict", standing.is_conflict},
              {"replaced", entry.is_replaced && !entry.is_gone()},
              {"grants_suspended", object.is_suspended},
              {"changes", entry.changes},
              {"comment", json::unless_empty(entry.comment)},
              {"has_details", entry.has_details},
              {"error", json::unless_empty(entry.fault)}});
  return out;
}

/// With those that were dropped and still have labels.
json::Array columns_json(std::span<const Details> earlier, const Details& origin, const catalog::Labels& labels) {
  json::Array out;
  const auto add = [&](const Column& column, bool is_dropped) {
    const auto own = labels.columns.find(column.field_id());
    const catalog::Labels::Column said = own != labels.columns.end() ? own->second : catalog::Labels::Column();
    out.emplace_back(json::Object{{"name", column.name},
                                  {"type", column.type},
                                  {"origin_type", column.origin_type},
                                  {"required", !column.is_nullable},
                                  {"comment", json::unless_empty(column.comment)},
                                  {"description", json::unless_empty(said.description)},
                                  {"tags", json::to_array(said.tags)},
                                  {"dropped", is_dropped}});
  };
  for (const Column& column : origin.columns) add(column, false);
  for (const Column& column : labelled_losses(earlier, origin, labels)) add(column, true);
  return out;
}

json::Array keys_json(const catalog::View& view, const std::string& connection, const Details& details) {
  json::Array out;
  for (const connections::Key& key : details.keys) {
    catalog::Path target{connection};
    target.append_range(key.target);
    const ForeignPtr found = view.nearest_foreign(target);
    json::Value references;
    if (found->kind == catalog::ForeignKind::table && is_shown(view, *found)) {
      references = json::Object{{"on", catalog::ObjectName::foreign(target).to_json()},
                                {"columns", json::to_array(key.target_columns)}};
    }
    out.emplace_back(
        json::Object{{"kind", key.kind}, {"columns", json::to_array(key.columns)}, {"references", references}});
  }
  return out;
}

Result<json::Object> dependents_of(const catalog::View& view, const Foreign& object) {
  const access::Decision decision = view.decide(object.target());
  const std::vector<access::Grant> all = view.state().grants_on(object.id);
  json::Array grants;
  for (const access::Grant& grant :
       decision.held.has(Privilege::catalog_manage_access) ? all : std::vector<access::Grant>()) {
    const catalog::SubjectPtr subject = view.state().subject(grant.subject);
    grants.emplace_back(json::Object{{"type", identity::subject_types[subject->type]},
                                     {"name", catalog::shown_name(view.context().tenant(), *subject)},
                                     {"privilege", access::privilege_names[grant.privilege]}});
  }
  json::Array tables;
  if (object.kind == catalog::ForeignKind::table && decision.visible) {
    CARBON_ASSIGN(const json::Object graph,
                  lineage::walk_lineage(
                      view.context(), {.table = object.id, .direction = lineage::Direction::downstream, .depth = 100}));
    for (const json::Value& node : graph.at("nodes").as_array() | std::views::drop(1)) {
      tables.emplace_back(
          json::Object{{"id", node.at("id")}, {"namespace", node.at("namespace")}, {"name", node.at("name")}});
    }
  }
  const bool is_in_charge =
      decision.held.has(Privilege::connection_manage) || decision.held.has(Privilege::catalog_manage_access);
  return json::Object{
      {"grant_count", is_in_charge ? json::Value(all.size()) : json::Value()}, {"grants", grants}, {"tables", tables}};
}

}  // namespace

Result<ForeignPtr> find_visible(const catalog::View& view, const catalog::ObjectName& on) {
  const bool manages = view.decide({}).held.has(Privilege::connection_manage);
  CARBON_ASSIGN(const access::Target target,
                find_object(view, on, manages ? std::optional(Privilege::connection_manage) : std::nullopt));
  ForeignPtr object = view.state().foreign(target.id);
  if (!object) return bad_request("It is not in a foreign database; name its connection");
  return object;
}

Result<catalog::Page<json::Object>> list_objects(const catalog::Context& context, const ObjectFilter& filter,
                                                 const catalog::PageRequest& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  const catalog::State& state = view.state();
  CARBON_ASSIGN(const ForeignPtr top, view.find_foreign(filter.coordinate, std::nullopt));
  const auto key_of = [&](const Foreign& object) {
    return join(state.coordinate_of(object.id), std::string_view("\0", 1));
  };
  std::vector<ForeignPtr> objects = state.foreign_below(top->id);
  std::erase_if(objects, [&](const ForeignPtr& object) {
    return object->kind != filter.kind.value_or(object->kind) || key_of(*object) <= request.after ||
           !is_shown(view, *object);
  });
  catalog::Page<json::Object> page(request);
  CARBON_ASSIGN(const auto transaction, context.catalog().database.begin(database::Mode::read));
  for (const auto some : objects | std::views::chunk(entries_per_read)) {
    CARBON_ASSIGN(const auto entries, read_entries(*transaction, context.tenant().id, some));
    for (const auto& [object, entry] : std::views::zip(some, entries)) {
      const Standing standing = standing_of(state, *object, entry);
      if (standing.sync != filter.sync.value_or(standing.sync) || (filter.only_conflicts && !standing.is_conflict))
        continue;
      if (!page.add(to_json(state, *object, entry), key_of(*object))) return page;
    }
  }
  return page;
}

Result<json::Object> describe_object(const catalog::Context& context, const catalog::ObjectName& on) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const ForeignPtr object, find_visible(view, on));
  if (object->kind == catalog::ForeignKind::connection)
    return bad_request("Name a schema or a table of the connection");
  CARBON_ASSIGN(const json::Object dependents, dependents_of(view, *object));
  const TenantId tenant = context.tenant().id;
  CARBON_ASSIGN(const auto transaction, context.catalog().database.begin(database::Mode::read));
  CARBON_ASSIGN(const auto entries, read_entries(*transaction, tenant, std::span(&object, 1)));
  CARBON_ASSIGN(const Details base, read_details(*transaction, tenant, object->id, Side::base));
  CARBON_ASSIGN(const Details origin, read_details(*transaction, tenant, object->id, Side::origin));
  CARBON_ASSIGN(const Details former, read_details(*transaction, tenant, object->id, Side::former));
  json::Object out = to_json(view.state(), *object, entries.front());
  out["version"] = version_of(entries.front().value_or(Entry()));
  out["columns"] = columns_json(std::array{base, former}, origin, *view.state().labels(object->id));
  out["keys"] = keys_json(view, view.state().coordinate_of(object->id).front(), origin);
  out["dependents"] = dependents;
  return out;
}

}  // namespace carbon::mirror
