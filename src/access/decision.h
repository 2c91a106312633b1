#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "access/relations.h"

namespace carbon::access {

/// A subject, and the groups that its identity provider puts it in for this request.
struct Holder {
  SubjectId subject;
  std::vector<SubjectId> groups;
};

/// Whose rights count. A service that acts for a person has those that both have.
struct Actor {
  Holder self;
  std::optional<Holder> acting_for;
  bool is_exempt = false;  ///< from every policy
};

struct Decision {
  PrivilegeSet held;
  /// If not, the object must answer as one that does not exist.
  bool visible = false;
  /// Set if a policy restricts the actor on this table: the privileges that are granted, and not held for that reason.
  /// TABLE_READ_DATA and TABLE_WRITE_DATA among them count where the policy is applied.
  std::optional<PrivilegeSet> withheld;
};

/// For each party of one actor, under relations that do not change: the namespaces above its grants. Finding them looks
/// at every grant, so it is done on first use, and once for all the decisions of a listing.
struct Revealed {
  using Spaces = std::optional<std::unordered_set<ObjectId, UuidHash>>;

  Spaces to_self;
  Spaces to_acting_for;
};

/// The one decision: what the actor may do on the target. Pure; `revealed` only saves work.
Decision decide(const Relations& relations, const Actor& actor, Target target);
Decision decide(const Relations& relations, const Actor& actor, Target target, Revealed& revealed);

/// The policies on the table from which the holder is not exempt.
std::vector<Binding> restricting(const Relations& relations, const Holder& who, ObjectId table);
bool is_exempt_from(const Relations& relations, const Holder& who, const Policy& policy);
/// The same for both parties together.
std::vector<Binding> restricting(const Relations& relations, const Actor& actor, ObjectId table);
bool is_exempt_from(const Relations& relations, const Actor& actor, const Policy& policy);

/// Whether both parties of the actor are in the role, directly or through a group.
bool is_in_role(const Relations& relations, const Actor& actor, SubjectId role);

/// The objects on which either party of the actor has a grant of its own, or of its groups and roles. One may repeat.
std::vector<ObjectId> granted_objects(const Relations& relations, const Actor& actor);

/// One chain of relations that gives a subject a privilege.
struct Reason {
  std::vector<SubjectId> via;  ///< the group and role between the subject and the grant, nearest first
  Grant grant;
};

/// Every grant that reaches the subject on the object: the same walk that decide() makes.
std::vector<Reason> reasons(const Relations& relations, SubjectId subject, ObjectId object);

}  // namespace carbon::access
