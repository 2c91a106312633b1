#include "admin/subjects.h"

#include "api/admin/routes.h"

namespace carbon::api::admin {
namespace {
namespace subject_handlers {

using catalog::SubjectInfo;
using identity::SubjectType;

/// The name of a type's collection, and of what is done to it in the audit.
struct Words {
  std::string_view plural, create, list, get, remove, members;
};

const Words& words_of(SubjectType type) {
  static constexpr auto words = std::to_array<Words>({
      {"principals", "principal.create", "principal.list", "principal.get", "principal.delete", ""},
      {"groups", "group.create", "group.list", "group.get", "group.delete", "group.set-member"},
      {"roles", "role.create", "role.list", "role.get", "role.delete", "role.set-member"},
  });
  return words.at(std::to_underlying(type));
}

json::Object to_json(const Call& call, const SubjectInfo& info) {
  const catalog::Tenant& tenant = call.context.tenant();
  const identity::Subject& subject = *info.subject;
  json::Object out{
      {"name", subject.name}, {"built_in", subject.built_in}, {"created_at", iso_time(subject.created_ms)}};
  for (const SubjectType other : {SubjectType::principal, SubjectType::group, SubjectType::role}) {
    if (other == subject.type) continue;
    json::Array& names = out[words_of(other).plural].emplace_array();
    for (const catalog::SubjectPtr& related : other < subject.type ? info.members : info.member_of) {
      if (related->type == other) names.emplace_back(catalog::shown_name(tenant, *related));
    }
  }
  if (subject.type != SubjectType::principal) return out;
  out["client_id"] = tenant.client_id(subject);
  out["kind"] = identity::principal_kinds[subject.kind];
  out["disabled"] = subject.disabled;
  out["attributes"] = json::parse_stored(subject.attributes).value();
  if (info.secret) out["client_secret"] = *info.secret;
  return out;
}

Answer subject_answer(const Call& call, const Result<SubjectInfo>& info) {
  return json_answer(info.transform([&](const SubjectInfo& found) { return to_json(call, found); }));
}

Result<std::optional<json::Object>> attributes_in(const json::Fields& fields) {
  const json::Value* value = fields.find("attributes");
  if (value == nullptr) return std::nullopt;
  if (!value->is_object()) return bad_request("Field \"attributes\" in the request must be an object");
  return value->get_object();
}

Answer create(SubjectType type, Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  if (type == SubjectType::principal) CARBON_TRY(fields.allow_only({"name", "roles", "groups", "attributes", "kind"}));
  if (type == SubjectType::group) CARBON_TRY(fields.allow_only({"name", "roles"}));
  if (type == SubjectType::role) CARBON_TRY(fields.allow_only({"name"}));
  catalog::NewSubject request{.name = {type}};
  CARBON_ASSIGN(request.name.name, fields.required<std::string>("name"));
  for (const SubjectType container : {SubjectType::group, SubjectType::role}) {
    CARBON_ASSIGN(const auto names, fields.value_or<std::vector<std::string>>(words_of(container).plural));
    for (const std::string& name : names) request.member_of.push_back({container, name});
  }
  CARBON_ASSIGN(const auto kind, fields.optional<std::string>("kind"));
  request.kind = identity::principal_kinds.parse(kind.value_or(""));
  if (kind && !request.kind) return bad_request("Unknown kind \"{}\"; use person, service or agent", *kind);
  CARBON_ASSIGN(const auto attributes, attributes_in(fields));
  request.attributes = attributes.value_or(json::Object());
  return subject_answer(call, catalog::create_subject(call.context, request));
}

Answer list(SubjectType type, std::string_view key, Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, catalog::list_subjects(call.context, type, request));
  return page_answer(key, page, [&](const SubjectInfo& info) { return to_json(call, info); });
}

Answer get(SubjectType type, Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return subject_answer(call, catalog::get_subject(call.context, {type, name}));
}

Answer erase(SubjectType type, Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return no_content(catalog::delete_subject(call.context, {type, name}));
}

Answer update(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"disabled", "attributes"}));
  catalog::PrincipalUpdate request;
  CARBON_ASSIGN(request.disabled, fields.optional<bool>("disabled"));
  CARBON_ASSIGN(request.attributes, attributes_in(fields));
  return subject_answer(call, catalog::update_principal(call.context, name, request));
}

Answer rotate(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return subject_answer(call, catalog::rotate_secret(call.context, name));
}

Answer set_member(SubjectType container_type, SubjectType member_type, Call& call) {
  CARBON_ASSIGN(const std::string container, call.parameter("name"));
  CARBON_ASSIGN(const std::string member, call.parameter("member"));
  return no_content(catalog::set_member(call.context, {container_type, container}, {member_type, member},
                                        call.request.method == "PUT"));
}

/// `collection` is a literal.
void add_collection(const RouteGroup& group, std::string_view collection, SubjectType type) {
  const Words& words = words_of(type);
  const std::string all = fmt::format("/{}", collection);
  const std::string one = all + "/{name}";
  group.add({"POST", all, words.create, std::bind_front(create, type)});
  group.add({"GET", all, words.list, std::bind_front(list, type, collection)});
  group.add({"GET", one, words.get, std::bind_front(get, type)});
  group.add({"DELETE", one, words.remove, std::bind_front(erase, type)});
  if (type == SubjectType::principal) {
    group.add({"PATCH", one, "principal.update", update});
    group.add({"POST", one + "/rotate", "principal.rotate", rotate});
  }
  for (const SubjectType member : {SubjectType::principal, SubjectType::group}) {
    if (member >= type) continue;
    const std::string path = fmt::format("{}/{}/{{member}}", one, words_of(member).plural);
    for (const char* method : {"PUT", "DELETE"}) {
      group.add({method, path, words.members, std::bind_front(set_member, type, member)});
    }
  }
}

}  // namespace subject_handlers
}  // namespace

void add_subject_routes(const RouteGroup& platform, const RouteGroup& tenant) {
  using namespace subject_handlers;
  add_collection(platform, "operators", SubjectType::principal);
  for (const SubjectType type : {SubjectType::principal, SubjectType::group, SubjectType::role}) {
    add_collection(tenant, words_of(type).plural, type);
  }
}

}  // namespace carbon::api::admin
