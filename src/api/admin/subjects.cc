#include "admin/subjects.h"

#include "api/admin/routes.h"
#include "base/text.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace subject_handlers {

using catalog::SubjectInfo;
using identity::SubjectType;

/// Its members of that type, or what of that type it is a member of.
Strings related(const Context& context, const SubjectInfo& info, SubjectType type) {
  Strings names;
  for (const catalog::SubjectPtr& other : type < info.subject->type ? info.members : info.member_of) {
    if (other->type == type) names.push_back(catalog::shown_name(context.tenant(), *other));
  }
  return names;
}

struct Basics {
  std::string name;
  bool built_in = false;
  Time created_at;

  static Basics of(const identity::Subject& subject) { return {subject.name, subject.built_in, subject.created_ms}; }
};

struct Principal {
  static constexpr SubjectType type = SubjectType::principal;

  struct New {
    std::string name;
    Strings roles;
    Strings groups;
    json::Object attributes;
    std::optional<identity::PrincipalKind> kind;

    static About about() { return {.name = "NewPrincipal", .defaults = "roles groups attributes"}; }
  };

  Basics basics;
  Strings groups;
  Strings roles;
  std::string client_id;
  identity::PrincipalKind kind{};
  bool disabled = false;
  json::Object attributes;
  std::optional<std::string> client_secret;

  static Principal of(const Context& context, const SubjectInfo& info) {
    const identity::Subject& subject = *info.subject;
    return {Basics::of(subject),
            related(context, info, SubjectType::group),
            related(context, info, SubjectType::role),
            context.tenant().client_id(subject),
            subject.kind,
            subject.disabled,
            json::parse_stored(subject.attributes).value().as_object(),
            info.secret};
  }

  static About about() {
    return {
        .name = "Principal", .flat = "basics", .notes = {{"client_secret", "Shown once, on creation and on rotation"}}};
  }
};

struct Group {
  static constexpr SubjectType type = SubjectType::group;

  struct New {
    std::string name;
    Strings roles;

    static About about() { return {.defaults = "roles"}; }
  };

  Basics basics;
  Strings principals;
  Strings roles;

  static Group of(const Context& context, const SubjectInfo& info) {
    return {Basics::of(*info.subject), related(context, info, SubjectType::principal),
            related(context, info, SubjectType::role)};
  }

  static About about() { return {.name = "Group", .flat = "basics"}; }
};

struct Role {
  static constexpr SubjectType type = SubjectType::role;

  struct New {
    std::string name;
  };

  Basics basics;
  Strings principals;
  Strings groups;

  static Role of(const Context& context, const SubjectInfo& info) {
    return {Basics::of(*info.subject), related(context, info, SubjectType::principal),
            related(context, info, SubjectType::group)};
  }

  static About about() { return {.name = "Role", .flat = "basics"}; }
};

template <class Shown>
Result<Shown> shown(const Context& context, const Result<SubjectInfo>& info) {
  return info.transform([&](const SubjectInfo& found) { return Shown::of(context, found); });
}

template <class Shown>
Result<Shown> create(const Context& context, const typename Shown::New& given) {
  // Each type's request is a part of a principal's.
  const auto all = json::read_stored<Principal::New>(json::write(given));
  catalog::NewSubject request{{Shown::type, all.name}, {}, all.kind, all.attributes};
  for (const std::string& name : all.groups) request.member_of.push_back({SubjectType::group, name});
  for (const std::string& name : all.roles) request.member_of.push_back({SubjectType::role, name});
  return shown<Shown>(context, catalog::create_subject(context, request));
}

template <class Shown>
Result<Page<Shown>> list(const Context& context, const PageRequest& request) {
  CARBON_ASSIGN(const auto page, catalog::list_subjects(context, Shown::type, request));
  return page.map([&](const SubjectInfo& info) { return Shown::of(context, info); });
}

template <class Shown>
Result<Shown> get(const Context& context, const std::string& name) {
  return shown<Shown>(context, catalog::get_subject(context, {Shown::type, name}));
}

Result<Principal> update(const Context& context, const std::string& name, const catalog::PrincipalUpdate& request) {
  return shown<Principal>(context, catalog::update_principal(context, name, request));
}

Result<Principal> rotate(const Context& context, const std::string& name) {
  return shown<Principal>(context, catalog::rotate_secret(context, name));
}

/// What is done to a type, as the audit names it.
struct Actions {
  std::string_view create, list, get, remove, members;
};

constexpr auto actions = std::to_array<Actions>({
    {"principal.create", "principal.list", "principal.get", "principal.delete", ""},
    {"group.create", "group.list", "group.get", "group.delete", "group.set-member"},
    {"role.create", "role.list", "role.get", "role.delete", "role.set-member"},
});

/// `plural` is a literal, and `noun` is as in "Group".
template <class Shown>
void add_collection(const Scope& scope, std::string_view plural, std::string_view noun) {
  const Actions& action = actions.at(std::to_underlying(Shown::type));
  const std::string word = to_lower(noun);
  const std::string all = concat("/", plural);
  const std::string one = all + "/{name}";
  scope.add({"POST", all, action.create, concat("create", noun), "Create one " + word}, create<Shown>);
  scope.add({"GET", all, action.list, concat("list", noun, "s"), concat("The ", plural, ", by name"), plural},
            list<Shown>);
  scope.add({"GET", one, action.get, concat("get", noun), "One " + word}, get<Shown>);
  scope.add({"DELETE", one, action.remove, concat("delete", noun),
             concat("Delete the ", word, ", with its grants and memberships")},
            [](const Context& context, const std::string& name) {
              return catalog::delete_subject(context, {Shown::type, name});
            });
  if (Shown::type == SubjectType::principal) {
    scope.add({"PATCH", one, "principal.update", concat("update", noun),
               concat("Disable or enable the ", word, ", or replace its attributes")},
              update);
    scope.add({"POST", one + "/rotate", "principal.rotate", concat("rotate", noun),
               "Make a new secret; the old one and its tokens stop working"},
              rotate);
  }
  for (const auto& [type, member] : {std::pair{SubjectType::principal, "Principal"}, {SubjectType::group, "Group"}}) {
    if (type >= Shown::type) continue;
    const auto set_member = [type](Call& call, const std::string& container, const std::string& name) {
      return catalog::set_member(call.context, {Shown::type, container}, {type, name}, call.request.method == "PUT");
    };
    const std::string path = concat(one, "/", to_lower(member), "s/{member}");
    scope.add({"PUT", path, action.members, concat("add", member, "To", noun),
               concat("Add a ", to_lower(member), " to a ", word)},
              set_member);
    scope.add({"DELETE", path, action.members, concat("remove", member, "From", noun),
               concat("Remove a ", to_lower(member), " from a ", word)},
              set_member);
  }
}

}  // namespace subject_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_subject_routes(const Scope& platform, const Scope& tenant) {
  using namespace subject_handlers;
  add_collection<Principal>(platform, "operators", "Operator");
  add_collection<Principal>(tenant, "principals", "Principal");
  add_collection<Group>(tenant, "groups", "Group");
  add_collection<Role>(tenant, "roles", "Role");
}

}  // namespace carbon::api::admin
