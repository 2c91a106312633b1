#include "auth/restrictions.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "auth/acting.h"
#include "auth/object_name.h"

namespace carbon::catalog {
namespace {

access::Reader reader_of(const State& state, const access::Holder& holder, std::string_view name) {
  access::Reader reader{std::string(name)};
  const SubjectPtr self = state.subject(holder.subject);
  if (self && self->type == identity::SubjectType::principal) reader = {self->name, {}, self->attributes};
  for (const std::span<const SubjectId> ids : {state.memberships(holder.subject), std::span(holder.groups)}) {
    for (const SubjectId id : ids) {
      if (const SubjectPtr group = state.subject(id); group && group->type == identity::SubjectType::group)
        reader.groups.push_back(group->name);
    }
  }
  return reader;
}

Result<access::Restriction> restrict_both(const State& state, const access::Actor& actor, std::string_view name,
                                          std::string_view person, ObjectId table) {
  access::Restriction restriction;
  const auto add = [&](const access::Holder& holder, std::string_view known_as) -> Result<void> {
    const access::Reader reader = reader_of(state, holder, known_as);
    for (const access::Binding& binding : access::restricting(state, holder, table)) {
      CARBON_TRY(check_complete(state, *binding.policy));
      CARBON_TRY(restriction.add(binding, reader));
    }
    return {};
  };
  CARBON_TRY(add(actor.self, name));
  if (actor.acting_for) CARBON_TRY(add(*actor.acting_for, person));
  return restriction;
}

}  // namespace

Result<access::Restriction> restriction_of(const State& state, const access::Actor& actor, std::string_view name,
                                           ObjectId table) {
  return restrict_both(state, actor, name, name, table);
}

Result<access::Restriction> restriction_of(const View& view, ObjectId table) {
  CARBON_TRY(check_groups_are_known(view, table));
  const identity::Caller& caller = view.context().caller();
  return restrict_both(view.state(), view.actor(), caller.name, caller.acting_for().value_or(""), table);
}

Result<void> check_complete(const State& state, const access::Policy& policy) {
  if (!policy.missing_columns.empty()) {
    return forbidden(
        "The table is shut until an access manager changes or deletes the policy {}. That came from the table that had "
        "this name before, and names columns that this one lacked: {}",
        policy.title(), fmt::join(std::views::values(policy.missing_columns), ", "));
  }
  for (const std::string& group : policy.groups()) {
    // Behind NOT, a group without members would open the table to all.
    if (!state.subject_named(identity::SubjectType::group, group))
      return forbidden("The policy {} names the group {}, which does not exist", policy.title(), group);
  }
  return {};
}

Result<void> check_unnamed(const View& view, const identity::Subject& subject) {
  for (const access::PolicyPtr& policy : view.state().policies()) {
    const bool is_group = subject.type == identity::SubjectType::group;
    if (is_group ? !policy->groups().contains(subject.name) : !std::ranges::contains(policy->except_roles, subject.id))
      continue;
    return not_empty("The {} {} cannot be deleted: the policy {}{} names it. Change or delete that first",
                     identity::subject_types[subject.type], subject.name, policy->title(),
                     is_dropped(view.state(), policy->object) ? ", of a table in the trash," : "");
  }
  return {};
}

bool is_restricted_anywhere(const View& view) {
  return !std::ranges::all_of(view.state().policies(), [&](const access::PolicyPtr& policy) {
    return is_exempt_from(view.state(), view.actor(), *policy);
  });
}

std::string restriction_key(const View& view, ObjectId table) {
  if (!view.is_restricted(table)) return "";
  return restriction_of(view, table).transform(&access::Restriction::key).value_or("denied");
}

bool applies_policies(const Context& context) {
  const identity::Engine* engine = context.caller().engine.get();
  return engine != nullptr && context.catalog().engine_operations.is_embedded(*engine);
}

Result<void> check_applied(const View& view, ObjectId table) {
  const Context& context = view.context();
  std::set<std::string> keys;
  for (const LoadedTable& each : context.catalog().engine_operations.loaded_here(context.caller())) {
    if (each.id == table && !each.is_looked_up) keys.insert(each.restriction);
  }
  if (keys == std::set{restriction_key(view, table)}) return {};
  context.note_refusal(view.state().target(table), std::nullopt, "A policy has changed meanwhile");
  return forbidden("A policy on one of the statement's tables has changed while it ran; send it again");
}

Result<TablePtr> mapping_table(const State& state, const access::Restriction& restriction, ObjectId id) {
  TablePtr table = state.table(id);
  const bool is_live = table && table->stage == Stage::live;
  if (is_live && !table->is_fronted()) return table;
  return forbidden("The mapping table of {} {}", access::titles_of(restriction.policies),
                   is_live ? "is held by the upstream catalog" : "has been dropped");
}

std::string mappings_version(const State& state, const std::set<ObjectId>& tables) {
  std::string versions;
  for (const ObjectId id : tables) {
    const TablePtr table = mapping_table(state, {}, id).value_or(nullptr);
    const Basis basis = table ? Basis::of(*table) : Basis();
    versions += fmt::format("{} {} {};", basis.uuid, basis.snapshot_id.value_or(0), basis.outline_digest);
  }
  return versions;
}

Result<std::string> hash_key_for(const Context& context, const access::Restriction& restriction) {
  if (!restriction.has_keyed_hash()) return "";
  CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
  return keyring->mask_key(context.tenant().id);
}

std::set<std::int32_t> keyed_fields(const View& view, ObjectId table) {
  std::map<std::int32_t, access::Mask> masks;
  for (const auto& [policy, tagged_field] : access::restricting(view.state(), view.actor(), table)) {
    for (const auto& [field, mask] : policy->masks) {
      access::Mask& kept = masks.try_emplace(field != 0 ? field : tagged_field, mask).first->second;
      kept = stricter(kept, mask);
    }
  }
  std::erase_if(masks, [](const auto& masked) { return masked.second != access::Mask::keyed; });
  return {std::from_range, std::views::keys(masks)};
}

Result<void> check_gains_no_key(const View& view, ObjectId table, const std::set<std::int32_t>& before) {
  const access::Target target = view.state().target(table);
  if (std::ranges::includes(before, keyed_fields(view, table)) ||
      view.decide(target).held.has(Privilege::catalog_manage_access))
    return {};
  view.context().note_refusal(target, Privilege::catalog_manage_access);
  return forbidden(
      "That would put a keyed hash on values that {} knows, by which guesses could be confirmed. It needs "
      "CATALOG_MANAGE_ACCESS",
      view.context().caller().name);
}

SubstitutePtr own_substitute(const View& view, ObjectId table) {
  SubstitutePtr found = view.context().catalog().resolver->find(view.state(), table, restriction_key(view, table));
  return found && found->mappings_stand(view.state()) ? found : nullptr;
}

Facts facts_for(const View& view, const Table& table) {
  if (!view.is_restricted(table.id)) return table.facts;
  const SubstitutePtr substitute = own_substitute(view, table.id);
  Facts facts = substitute && substitute->basis == Basis::of(table) ? substitute->shown->facts : Facts();
  facts.schema_id = table.facts.schema_id;
  facts.last_commit_ms = table.facts.last_commit_ms;
  facts.written_ms = table.facts.written_ms;
  facts.written_by = table.facts.written_by;
  return facts;
}

bool sheds_policy(const State& state, ObjectId table, std::span<const access::Binding> before) {
  const std::vector<access::Binding> now = state.policies_on(table);
  return std::ranges::any_of(before, [&](const access::Binding& each) { return !std::ranges::contains(now, each); });
}

Result<MetadataPtr> Readable::metadata(const Context& context) const {
  if (substitute && substitute->outline) return substitute->outline;
  return context.catalog().metadata.get(context.tenant().id, substitute ? substitute->id : table->id, *table,
                                        context.blocking());
}

Result<Readable> readable(const View& view, const View::Found& found) {
  if (!found.withheld) return Readable{found.table, found.held};
  if (applies_policies(view.context()))
    return Readable{found.table,
                    *found.withheld & access::PrivilegeSet{Privilege::table_read_data, Privilege::table_write_data}};
  Result<SubstitutePtr> substitute = view.context().catalog().resolver->resolve(view, found);
  if (failed_with(substitute, ErrorKind::forbidden))
    view.context().note_refusal(found.table->target(), std::nullopt, "A policy cannot be applied to the caller");
  if (!substitute) return Failure(substitute.error());
  return Readable{(*substitute)->shown, *found.withheld & access::PrivilegeSet{Privilege::table_read_data},
                  *substitute};
}

}  // namespace carbon::catalog
