#include "access/decision.h"

#include <algorithm>

namespace carbon::access {
namespace {

using Chain = std::initializer_list<SubjectId>;

/// Calls `visit(holder, the chain to it)` for the subject and for each group and role that it is in.
void for_each_holder(const Relations& relations, const Holder& who, auto visit) {
  visit(who.subject, Chain{});
  for (const std::span<const SubjectId> containers : {relations.memberships(who.subject), std::span(who.groups)}) {
    for (const SubjectId near : containers) {
      visit(near, Chain{near});
      for (const SubjectId far : relations.memberships(near)) visit(far, Chain{near, far});
    }
  }
}

void for_each_grant(const Relations& relations, const Holder& who, ObjectId object, auto visit) {
  std::vector<ObjectId> lineage;
  lineage.reserve(4);
  for (lineage.push_back(object); !object.is_nil(); lineage.push_back(object)) object = relations.parent(object);
  const ObjectId top = lineage.size() > 1 ? lineage[lineage.size() - 2] : ObjectId{};
  for_each_holder(relations, who, [&](SubjectId holder, Chain chain) {
    for (const ObjectId on : lineage) {
      for (const Grant& grant : relations.grants(holder, on)) {
        if (!on.is_nil() || top.is_nil() || relations.reaches(grant, top)) visit(grant, chain);
      }
    }
  });
}

bool holds_anything_inside(const Relations& relations, const Holder& who, ObjectId space, Revealed::Spaces& revealed) {
  if (revealed) return revealed->contains(space);
  auto& spaces = revealed.emplace();
  for_each_holder(relations, who, [&](SubjectId holder, Chain) {
    for (const ObjectId granted : relations.granted_objects(holder)) {
      ObjectId above = relations.parent(granted);
      while (!above.is_nil() && spaces.insert(above).second) above = relations.parent(above);
    }
  });
  return spaces.contains(space);
}

/// Only an access manager can take a mapping table from its place. One whom its rows restrict could write themselves
/// more rights, so for them a grant on its namespace or its tenant is not enough.
PrivilegeSet held_on_mapping_table(const Relations& relations, const Holder& who, ObjectId table, PrivilegeSet held) {
  const std::vector<PolicyPtr> policies = relations.policies_looking_up(table);
  if (policies.empty() || held.has(Privilege::catalog_manage_access)) return held;
  held = held - PrivilegeSet{Privilege::table_drop, Privilege::catalog_manage_content};
  if (std::ranges::all_of(policies, [&](const PolicyPtr& each) { return is_exempt_from(relations, who, *each); }))
    return held;
  PrivilegeSet own;
  for_each_grant(relations, who, table, [&](const Grant& grant, Chain) {
    if (grant.object == table) own = own | PrivilegeSet{grant.privilege};
  });
  return held - (PrivilegeSet{Privilege::table_write_data, Privilege::table_write_properties} - with_implied(own));
}

Decision decide_alone(const Relations& relations, const Holder& who, Target target, Revealed::Spaces& revealed) {
  PrivilegeSet granted;
  for_each_grant(relations, who, target.id,
                 [&](const Grant& grant, Chain) { granted = granted | PrivilegeSet{grant.privilege}; });
  const PrivilegeSet held = with_implied(granted);
  switch (target.level) {
    case Level::table: return {held, held.has(Privilege::table_read_properties) || held.has(Privilege::document_read)};
    case Level::space: return {held, !held.empty() || holds_anything_inside(relations, who, target.id, revealed)};
    case Level::tenant: break;
  }
  return {held, true};
}

}  // namespace

Decision decide(const Relations& relations, const Actor& actor, Target target) {
  Revealed revealed;
  return decide(relations, actor, target, revealed);
}

Decision decide(const Relations& relations, const Actor& actor, Target target, Revealed& revealed) {
  Decision decision = decide_alone(relations, actor.self, target, revealed.to_self);
  if (actor.acting_for) {
    const Decision other = decide_alone(relations, *actor.acting_for, target, revealed.to_acting_for);
    decision = {decision.held & other.held, decision.visible && other.visible};
  }
  if (target.level == Level::table && !actor.is_exempt) {
    const PrivilegeSet held = held_on_mapping_table(relations, actor.self, target.id, decision.held);
    decision.held = actor.acting_for ? held_on_mapping_table(relations, *actor.acting_for, target.id, held) : held;
  }
  if (target.level == Level::table && !restricting(relations, actor, target.id).empty()) {
    const PrivilegeSet kept{Privilege::table_read_properties, Privilege::catalog_manage_access};
    decision.withheld = decision.held & (grantable_on(Level::table) - kept);
    decision.held = decision.held - *decision.withheld;
  }
  return decision;
}

bool is_exempt_from(const Relations& relations, const Holder& who, const Policy& policy) {
  bool found = policy.carried && policy.carried->writers.contains(who.subject);
  for_each_holder(relations, who, [&](SubjectId holder, Chain) {
    found = found || std::ranges::contains(policy.except_roles, holder);
  });
  return found;
}

std::vector<Binding> restricting(const Relations& relations, const Holder& who, ObjectId table) {
  std::vector<Binding> bindings = relations.policies_on(table);
  std::erase_if(bindings, [&](const Binding& each) { return is_exempt_from(relations, who, *each.policy); });
  return bindings;
}

std::vector<Binding> restricting(const Relations& relations, const Actor& actor, ObjectId table) {
  std::vector<Binding> bindings = relations.policies_on(table);
  std::erase_if(bindings, [&](const Binding& each) { return is_exempt_from(relations, actor, *each.policy); });
  return bindings;
}

bool is_exempt_from(const Relations& relations, const Actor& actor, const Policy& policy) {
  return actor.is_exempt || (is_exempt_from(relations, actor.self, policy) &&
                             (!actor.acting_for || is_exempt_from(relations, *actor.acting_for, policy)));
}

bool is_in_role(const Relations& relations, const Actor& actor, SubjectId role) {
  const auto is_in = [&](const Holder& who) {
    bool found = false;
    for_each_holder(relations, who, [&](SubjectId holder, Chain) { found = found || holder == role; });
    return found;
  };
  return is_in(actor.self) && (!actor.acting_for || is_in(*actor.acting_for));
}

std::vector<ObjectId> granted_objects(const Relations& relations, const Actor& actor) {
  std::vector<ObjectId> objects;
  const auto add = [&](SubjectId holder, Chain) { objects.append_range(relations.granted_objects(holder)); };
  for_each_holder(relations, actor.self, add);
  if (actor.acting_for) for_each_holder(relations, *actor.acting_for, add);
  return objects;
}

std::vector<Reason> reasons(const Relations& relations, SubjectId subject, ObjectId object) {
  std::vector<Reason> found;
  for_each_grant(relations, {subject}, object,
                 [&](const Grant& grant, Chain chain) { found.push_back({chain, grant}); });
  return found;
}

}  // namespace carbon::access
