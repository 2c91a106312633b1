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

ShownObject describe(const catalog::State& state, const Foreign& object, const std::optional<Entry>& known) {
  const Entry entry = known.value_or(Entry());
  const Standing standing = standing_of(state, object, known);
  return {object.id_text(),
          catalog::foreign_kinds[object.kind],
          catalog::ObjectName::foreign(state.coordinate_of(object.id)),
          labels_of(state, object.id),
          entry.is_view,
          standing.sync,
          standing.is_conflict,
          entry.is_replaced && !entry.is_gone(),
          object.is_suspended,
          entry.changes,
          entry.comment,
          entry.has_details,
          entry.fault};
}

/// With those that were dropped and still have labels.
std::vector<ShownDetails::Column> shown_columns(std::span<const Details> earlier, const Details& origin,
                                                const catalog::Labels& labels) {
  std::vector<ShownDetails::Column> out;
  const auto add = [&](const Column& column, bool is_dropped) {
    const auto own = labels.columns.find(column.field_id());
    const catalog::Labels::Column said = own != labels.columns.end() ? own->second : catalog::Labels::Column();
    out.emplace_back(column.name, column.type, column.origin_type, !column.is_nullable, column.comment,
                     said.description, said.tags, is_dropped, column.field_id());
  };
  for (const Column& column : origin.columns) add(column, false);
  for (const Column& column : labelled_losses(earlier, origin, labels)) add(column, true);
  return out;
}

std::vector<ShownDetails::Key> shown_keys(const catalog::View& view, const std::string& connection,
                                          const Details& details) {
  std::vector<ShownDetails::Key> out;
  for (const connections::Key& key : details.keys) {
    catalog::Path target{connection};
    target.append_range(key.target);
    const ForeignPtr found = view.nearest_foreign(target);
    out.emplace_back(key.kind, key.columns);
    if (found->kind == catalog::ForeignKind::table && is_shown(view, *found))
      out.back().references.emplace(catalog::ObjectName::foreign(target), key.target_columns);
  }
  return out;
}

Result<ShownDetails::Dependents> dependents_of(const catalog::View& view, const Foreign& object) {
  const access::Decision decision = view.decide(object.target());
  const std::vector<access::Grant> all = view.state().grants_on(object.id);
  ShownDetails::Dependents out;
  for (const access::Grant& grant :
       decision.held.has(Privilege::catalog_manage_access) ? all : std::vector<access::Grant>()) {
    const catalog::SubjectPtr subject = view.state().subject(grant.subject);
    out.grants.emplace_back(std::string(identity::subject_types[subject->type]),
                            catalog::shown_name(view.context().tenant(), *subject), grant.privilege);
  }
  if (object.kind == catalog::ForeignKind::table && decision.visible) {
    CARBON_ASSIGN(const lineage::Graph graph,
                  lineage::walk_lineage(
                      view.context(), {.table = object.id, .direction = lineage::Direction::downstream, .depth = 100}));
    for (const lineage::Graph::Node& node : graph.nodes | std::views::drop(1))
      out.tables.emplace_back(node.id, node.name);
  }
  if (decision.held.has(Privilege::connection_manage) || decision.held.has(Privilege::catalog_manage_access))
    out.grant_count = all.size();
  return out;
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

Result<catalog::Page<ShownObject>> list_objects(const catalog::Context& context, const ObjectFilter& filter,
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
  catalog::Page<ShownObject> page(request);
  CARBON_ASSIGN(const auto transaction, context.catalog().database.begin(database::Mode::read));
  for (const auto some : objects | std::views::chunk(entries_per_read)) {
    CARBON_ASSIGN(const auto entries, read_entries(*transaction, context.tenant().id, some));
    for (const auto& [object, entry] : std::views::zip(some, entries)) {
      const Standing standing = standing_of(state, *object, entry);
      if (standing.sync != filter.sync.value_or(standing.sync) || (filter.only_conflicts && !standing.is_conflict))
        continue;
      if (!page.add(describe(state, *object, entry), key_of(*object))) return page;
    }
  }
  return page;
}

Result<ShownDetails> describe_object(const catalog::Context& context, const catalog::ObjectName& on) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const ForeignPtr object, find_visible(view, on));
  if (object->kind == catalog::ForeignKind::connection)
    return bad_request("Name a schema or a table of the connection");
  CARBON_ASSIGN(const auto dependents, dependents_of(view, *object));
  const TenantId tenant = context.tenant().id;
  CARBON_ASSIGN(const auto transaction, context.catalog().database.begin(database::Mode::read));
  CARBON_ASSIGN(const auto entries, read_entries(*transaction, tenant, std::span(&object, 1)));
  CARBON_ASSIGN(const Details base, read_details(*transaction, tenant, object->id, Side::base));
  CARBON_ASSIGN(const Details origin, read_details(*transaction, tenant, object->id, Side::origin));
  CARBON_ASSIGN(const Details former, read_details(*transaction, tenant, object->id, Side::former));
  return ShownDetails{describe(view.state(), *object, entries.front()), version_of(entries.front().value_or(Entry())),
                      shown_columns(std::array{base, former}, origin, *view.state().labels(object->id)),
                      shown_keys(view, view.state().coordinate_of(object->id).front(), origin), dependents};
}

}  // namespace carbon::mirror
