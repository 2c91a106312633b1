#pragma once

#include "auth/context.h"
#include "auth/subject_name.h"
#include "state/page.h"

/// Principals, groups and roles; in the platform's context, operators. All of it needs CATALOG_MANAGE_ACCESS on the
/// tenant.
namespace carbon::catalog {

/// The client id of a principal, else the name.
std::string shown_name(const Tenant& tenant, const identity::Subject& subject);

/// Fails unless it is the name of someone, or of a group, at an issuer that is set up.
Result<void> check_external_name(const Setup& setup, std::string_view name);

/// Whom a grant is for.
struct Grantee {
  std::optional<std::string> principal;
  std::optional<std::string> group;
  std::optional<std::string> role;

  static Grantee of(const SubjectName& subject);
  SubjectName name() const;
  Result<void> validate() const;

  static json::About about() { return {.notes = {{"principal", "A client id"}}}; }
};

struct SubjectInfo {
  SubjectPtr subject;
  std::vector<SubjectPtr> member_of;
  std::vector<SubjectPtr> members;
  std::optional<std::string> secret;  ///< only when it has just been made
};

struct NewSubject {
  SubjectName name;
  std::vector<SubjectName> member_of;
  std::optional<identity::PrincipalKind> kind;
  json::Object attributes;
};

struct PrincipalUpdate {
  std::optional<bool> disabled;
  std::optional<json::Object> attributes;
  std::optional<json::Object> expected_attributes;

  static json::About about() {
    return {.name = "PrincipalUpdate",
            .notes = {{"expected_attributes", "If it has others by now, the answer is 409"}}};
  }
};

Result<SubjectInfo> create_subject(const Context& context, const NewSubject& request);
Result<SubjectInfo> get_subject(const Context& context, const SubjectName& name);
Result<Page<SubjectInfo>> list_subjects(const Context& context, identity::SubjectType type, const PageRequest& request);
/// Its grants and memberships go with it.
Result<void> delete_subject(const Context& context, const SubjectName& name);

/// Disabling ends the principal's tokens for good.
Result<SubjectInfo> update_principal(const Context& context, const std::string& name, const PrincipalUpdate& update);
/// The old secret, and every token that came from it, stops working at once.
Result<SubjectInfo> rotate_secret(const Context& context, const std::string& name);

/// Harmless to repeat.
Result<void> set_member(const Context& context, const SubjectName& container, const SubjectName& member,
                        bool is_member);

}  // namespace carbon::catalog
