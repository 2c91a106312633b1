#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "access/policy.h"
#include "access/privilege.h"
#include "base/ids.h"

namespace carbon::access {

/// What a privilege is held on. The default is the tenant.
struct Target {
  Level level = Level::tenant;
  ObjectId id;

  /// `ds_<hex>` or `ns_<hex>`; nothing for the tenant.
  std::optional<std::string> id_text() const;
  bool operator==(const Target&) const = default;
};

struct Grant {
  GrantId id;
  SubjectId subject;
  Privilege privilege{};
  ObjectId object;
};

/// The facts that access is decided on: one tenant's, at one revision.
class Relations {
 public:
  virtual ~Relations() = default;

  /// The groups and roles that the subject is directly in. Principals are in both, groups in roles, roles in nothing.
  virtual std::span<const SubjectId> memberships(SubjectId subject) const = 0;
  /// The grants to this very subject on this very object.
  virtual std::span<const Grant> grants(SubjectId subject, ObjectId object) const = 0;
  /// The objects, outside the trash, on which this very subject has a grant.
  virtual std::vector<ObjectId> granted_objects(SubjectId subject) const = 0;
  /// The namespace that holds the object, or the nil id if the tenant does.
  virtual ObjectId parent(ObjectId object) const = 0;
  /// Whether a grant on the tenant reaches this object, which lies directly in the tenant.
  virtual bool reaches(const Grant& on_tenant, ObjectId object) const = 0;
  /// The table's own, and those of its columns' tags.
  virtual std::vector<Binding> policies_on(ObjectId table) const = 0;
  /// Those whose filters have it as a mapping table.
  virtual std::vector<PolicyPtr> policies_looking_up(ObjectId table) const = 0;
};

}  // namespace carbon::access
