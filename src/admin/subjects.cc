#include "admin/subjects.h"

#include "auth/restrictions.h"

namespace carbon::catalog {
namespace {

using identity::Subject;
using identity::subject_types;
using identity::SubjectType;

/// Keeps the time under the tenant's lock short; more can be added one by one.
constexpr std::size_t max_first_memberships = 256;

SubjectInfo info_of(const State& state, SubjectId id) {
  const auto sorted = [&](std::span<const SubjectId> ids) {
    std::vector<SubjectPtr> subjects;
    for (const SubjectId each : ids) subjects.push_back(state.subject(each));
    std::ranges::sort(subjects, {}, &Subject::name);
    return subjects;
  };
  return {
      .subject = state.subject(id), .member_of = sorted(state.memberships(id)), .members = sorted(state.members(id))};
}

Result<SubjectPtr> find_managed(const View& view, const SubjectName& name) {
  CARBON_TRY(view.require_on_tenant(Privilege::catalog_manage_access));
  return find_subject(view, name);
}

void record(Change& change, const Subject& subject, std::string_view event, json::Object detail = {}) {
  change.record({.type = fmt::format("{}.{}", subject_types[subject.type], event),
                 .object_id = shown_name(change.context().tenant(), subject),
                 .detail = std::move(detail)});
}

Result<std::string> attributes_text(const json::Object& attributes, const Limits& limits) {
  std::string text = json::serialize(attributes);
  if (text.size() > limits.max_properties_bytes) {
    return too_large("The attributes are too large: the limit max_properties_bytes is {}", limits.max_properties_bytes);
  }
  return text;
}

std::string give_secret(const identity::Keyring& keyring, Subject& principal) {
  std::string secret = identity::generate_secret();
  principal.secret_hash = keyring.hash_secret(principal.id, secret);
  ++principal.generation;
  return secret;
}

void follow_standing(Change& change) {
  if (!change.state().policies().empty()) change.note_protection();
}

Result<void> change_membership(Change& change, const Subject& container, const Subject& member, bool is_member) {
  if (member.type >= container.type) {
    return bad_request("A {} cannot be a member of a {}", subject_types[member.type], subject_types[container.type]);
  }
  if (std::ranges::contains(change.state().memberships(member.id), container.id) == is_member) return {};
  if (member.built_in && !is_member) return bad_request("The operator {} always keeps its roles", member.name);
  change.draft().set_member(container.id, member.id, is_member);
  record(change, container, is_member ? "member-added" : "member-removed",
         {{subject_types[member.type], shown_name(change.context().tenant(), member)}});
  follow_standing(change);
  return {};
}

}  // namespace

Grantee Grantee::of(const SubjectName& subject) {
  const auto as = [&](SubjectType type) { return subject.type == type ? std::optional(subject.name) : std::nullopt; };
  return {as(SubjectType::principal), as(SubjectType::group), as(SubjectType::role)};
}

SubjectName Grantee::name() const {
  if (principal) return {SubjectType::principal, *principal};
  return group ? SubjectName{SubjectType::group, *group} : SubjectName{SubjectType::role, role.value()};
}

Result<void> Grantee::validate() const {
  if (std::ranges::count(std::array{principal.has_value(), group.has_value(), role.has_value()}, true) == 1) return {};
  return bad_request("A grant names exactly one of principal, group and role");
}

std::string shown_name(const Tenant& tenant, const Subject& subject) {
  return subject.type == SubjectType::principal ? tenant.client_id(subject) : subject.name;
}

Result<void> check_external_name(const Setup& setup, std::string_view name) {
  if (name.ends_with(':')) return bad_request("The name {} has nothing after its issuer's", name);
  if (setup.issuers.contains(identity::issuer_of(name))) return {};
  return bad_request(R"(There is no issuer "{}". A name can hold ":" only after an issuer's name)",
                     identity::issuer_of(name));
}

Result<SubjectInfo> create_subject(const Context& context, const NewSubject& request) {
  const auto& [type, name] = request.name;
  const bool has_secret = type == SubjectType::principal && !identity::is_external(name);
  const Tenant& tenant = context.tenant();
  CARBON_ASSIGN(const std::string attributes, attributes_text(request.attributes, context.limits()));
  if (request.member_of.size() > max_first_memberships) {
    return bad_request("A new {} can be given at most {} groups and roles", subject_types[type], max_first_memberships);
  }
  CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
  return context.change<SubjectInfo>([&](Change& change) -> Result<SubjectInfo> {
    CARBON_TRY(change.require_on_tenant(Privilege::catalog_manage_access));
    // A dot is what tells a tenant's principal from an operator.
    CARBON_TRY(check_name(subject_types[type], name, context.limits(), has_secret && tenant.id.is_nil() ? "." : ""));
    if (type != SubjectType::role && identity::is_external(name)) {
      CARBON_TRY(check_external_name(context.platform().setup(), name));
    }
    if (has_secret && name.starts_with(tenant.name + '.')) {
      return bad_request("Leave \"{}.\" out of the name: Carbon adds it to make the client id", tenant.name);
    }
    if (change.state().subject_named(type, name)) {
      return already_exists("The {} {} already exists", subject_types[type], name);
    }
    Subject subject = new_subject(request.name, change.draft().now_ms());
    subject.kind = request.kind.value_or(subject.kind);
    subject.attributes = attributes;
    const auto secret = has_secret ? std::optional(give_secret(*keyring, subject)) : std::nullopt;
    change.draft().put(subject);
    record(change, subject, "created");
    for (const SubjectName& container_name : request.member_of) {
      CARBON_ASSIGN(const SubjectPtr container, find_subject(change, container_name));
      CARBON_TRY(change_membership(change, *container, subject, true));
    }
    SubjectInfo info = info_of(change.state(), subject.id);
    info.secret = secret;
    return info;
  });
}

Result<SubjectInfo> get_subject(const Context& context, const SubjectName& name) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const SubjectPtr subject, find_managed(view, name));
  return info_of(view.state(), subject->id);
}

Result<Page<SubjectInfo>> list_subjects(const Context& context, SubjectType type, const PageRequest& request) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_TRY(view.require_on_tenant(Privilege::catalog_manage_access));
  Page<SubjectInfo> page(request);
  view.state().scan_subjects(type, request.after, [&](const SubjectPtr& subject) {
    return page.add(info_of(view.state(), subject->id), subject->name);
  });
  return page;
}

Result<void> delete_subject(const Context& context, const SubjectName& name) {
  return context.change([&](Change& change) -> Result<void> {
    CARBON_ASSIGN(const SubjectPtr subject, find_managed(change, name));
    if (subject->built_in) {
      return bad_request("The {} {} is built in and cannot be deleted", subject_types[name.type], name.name);
    }
    CARBON_TRY(check_unnamed(change, *subject));
    change.draft().erase(*subject);
    record(change, *subject, "deleted");
    follow_standing(change);
    return {};
  });
}

Result<SubjectInfo> update_principal(const Context& context, const std::string& name, const PrincipalUpdate& update) {
  CARBON_ASSIGN(const std::string attributes,
                attributes_text(update.attributes.value_or(json::Object()), context.limits()));
  return context.change<SubjectInfo>([&](Change& change) -> Result<SubjectInfo> {
    CARBON_ASSIGN(const SubjectPtr found, find_managed(change, {SubjectType::principal, name}));
    Subject principal = *found;
    if (update.expected_attributes &&
        json::parse_stored(found->attributes).value() != json::Value(*update.expected_attributes))
      return commit_failed("Someone has changed the attributes meanwhile, so nothing was saved; look again");
    if (update.attributes) {
      principal.attributes = attributes;
      record(change, principal, "updated", {{"attributes", *update.attributes}});
    }
    if (update.disabled && *update.disabled != principal.disabled) {
      if (principal.built_in) return bad_request("The operator {} cannot be disabled", name);
      principal.disabled = *update.disabled;
      ++principal.generation;
      record(change, principal, principal.disabled ? "disabled" : "enabled");
    }
    change.draft().put(principal);
    if (principal.attributes != found->attributes) follow_standing(change);
    return info_of(change.state(), principal.id);
  });
}

Result<SubjectInfo> rotate_secret(const Context& context, const std::string& name) {
  CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
  return context.change<SubjectInfo>([&](Change& change) -> Result<SubjectInfo> {
    CARBON_ASSIGN(const SubjectPtr found, find_managed(change, {SubjectType::principal, name}));
    Subject principal = *found;
    if (identity::is_external(principal.name))
      return bad_request("{} signs in with its issuer, and has no secret", name);
    std::string secret = give_secret(*keyring, principal);
    change.draft().put(principal);
    record(change, principal, "rotated");
    SubjectInfo info = info_of(change.state(), principal.id);
    info.secret = std::move(secret);
    return info;
  });
}

Result<void> set_member(const Context& context, const SubjectName& container, const SubjectName& member,
                        bool is_member) {
  return context.change([&](Change& change) -> Result<void> {
    CARBON_ASSIGN(const SubjectPtr outer, find_managed(change, container));
    CARBON_ASSIGN(const SubjectPtr inner, find_subject(change, member));
    return change_membership(change, *outer, *inner, is_member);
  });
}

}  // namespace carbon::catalog
