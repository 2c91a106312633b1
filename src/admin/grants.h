#pragma once

#include "admin/subjects.h"
#include "auth/object_name.h"

namespace carbon::catalog {

struct GrantInfo {
  access::Grant grant;
  SubjectPtr subject;
  ObjectName on;
  access::Target target;
  bool is_suspended = false;  ///< see Foreign
  bool is_in_trash = false;
};

/// Needs CATALOG_MANAGE_ACCESS on the object. Granting the same again gives the same grant.
Result<GrantInfo> add_grant(const Context& context, const SubjectName& to, Privilege privilege, const ObjectName& on);
Result<GrantInfo> add_grant(Change& change, const SubjectName& to, Privilege privilege, const ObjectName& on);
Result<void> revoke_grant(const Context& context, GrantId id);
Result<void> revoke_grant(Change& change, GrantId id);
/// The caller's own, and those on the objects where the caller manages access.
Result<Page<GrantInfo>> list_grants(const Context& context, const PageRequest& request);

struct Explanation {
  struct Chain {
    std::vector<SubjectPtr> via;
    GrantInfo grant;
  };
  struct Line {
    Privilege privilege;
    std::vector<Chain> chains;  ///< empty if the privilege is not granted
    bool is_withheld = false;   ///< by a policy
  };

  SubjectPtr principal;
  ObjectName on;
  access::Target target;
  bool visible = false;
  bool is_suspended = false;
  std::vector<access::PolicyPtr> restricted_by;
  std::vector<Line> lines;  ///< one for each privilege that the object can have
};

/// Why a principal has each privilege on an object. Anyone may ask about themselves; asking about another needs
/// CATALOG_MANAGE_ACCESS on the object.
Result<Explanation> explain_access(const Context& context, const std::string& principal, const ObjectName& on);

struct Holder {
  SubjectPtr subject;  ///< a principal, or a group of an issuer's, whose members only their tokens tell
  access::PrivilegeSet held;
  bool is_restricted = false;
  std::vector<Explanation::Chain> chains;
  std::set<std::string> restricted_by;  ///< the policies' titles
  std::optional<std::string> refusal;   ///< why those let them read nothing at all
};

/// Who holds a privilege on the object, and why. Without CATALOG_MANAGE_ACCESS on it, that is only the caller.
Result<Page<Holder>> find_holders(const Context& context, const ObjectName& on, const PageRequest& request);

/// What is held, with TABLE_READ_DATA for one who reads a projection.
access::PrivilegeSet shown_as_held(const access::Decision& decision);

/// What the caller holds on the object, with all that their token brings.
Result<access::Decision> own_privileges(const Context& context, const ObjectName& on);

}  // namespace carbon::catalog
