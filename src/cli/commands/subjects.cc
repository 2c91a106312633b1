#include "base/encoding.h"
#include "base/files.h"
#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {
namespace subject_commands {

/// The commands on operators, principals, groups or roles; `noun` is which.
struct Subjects {
  std::string noun;

  std::string all(const Session& session) const {
    return noun == "operator" ? "/api/v1/operators" : session.client.in_tenant('/' + noun + 's');
  }
  std::string one(const Session& session) const {
    return all(session) + '/' + percent_encode(session.arguments.get("NAME"));
  }
};

Result<json::Object> attributes_in(const Arguments& arguments, json::Object attributes) {
  for (const std::string& pair : arguments.all("--attribute")) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos || equals == 0) return bad_request("--attribute takes KEY=VALUE, not \"{}\"", pair);
    const std::string value = pair.substr(equals + 1);
    const Result<json::Value> read =
        value.starts_with('[') ? json::parse(value, Limits().max_json_depth) : json::Value(value);
    if (!read)
      return bad_request(R"(A list is written as JSON, as in --attribute 'areas=["DE", "FR"]', not as {})", value);
    attributes[pair.substr(0, equals)] = *read;
  }
  for (const std::string& key : arguments.all("--remove-attribute")) attributes.erase(key);
  return attributes;
}

Result<void> show_with_secret(const Session& session, const Result<json::Value>& answer) {
  CARBON_TRY(session.output.record(answer));
  if (!session.output.as_json && answer->as_object().contains("client_secret")) {
    std::fflush(stdout);
    fmt::print(stderr, "Keep the secret now: it is not shown again.\n");
  }
  return {};
}

Result<void> create(const Subjects& subjects, const Session& session) {
  const Arguments& arguments = session.arguments;
  json::Object body{{"name", arguments.get("NAME")}};
  for (const std::string container : {"role", "group"}) {
    if (arguments.has("--" + container)) body[container + 's'] = json::to_array(arguments.all("--" + container));
  }
  if (const auto kind = arguments.find("--kind")) body["kind"] = *kind;
  if (arguments.has("--attribute")) {
    CARBON_ASSIGN(body["attributes"], attributes_in(arguments, {}));
  }
  return show_with_secret(session, session.client.call("POST", subjects.all(session), body));
}

Result<void> list(const Subjects& subjects, const std::vector<Column>& columns, const Session& session) {
  return session.output.table(session.client.list(subjects.all(session), subjects.noun + 's'), columns);
}

Result<void> show(const Subjects& subjects, const Session& session) {
  return session.output.record(session.client.call("GET", subjects.one(session)));
}

Result<void> erase(const Subjects& subjects, const Session& session) {
  return session.output.done(session.client.call("DELETE", subjects.one(session)),
                             fmt::format("Deleted the {} {}", subjects.noun, session.arguments.get("NAME")));
}

Result<void> set_disabled(const Subjects& subjects, bool disabled, const Session& session) {
  return session.output.done(session.client.call("PATCH", subjects.one(session), json::Object{{"disabled", disabled}}),
                             fmt::format("{} {}", disabled ? "Disabled" : "Enabled", session.arguments.get("NAME")));
}

Result<void> update(const Subjects& subjects, const Session& session) {
  if (!session.arguments.has("--attribute") && !session.arguments.has("--remove-attribute")) {
    return bad_request("Say what to change; see --help");
  }
  CARBON_ASSIGN(const json::Value before, session.client.call("GET", subjects.one(session)));
  CARBON_ASSIGN(const json::Object attributes, attributes_in(session.arguments, before.at("attributes").as_object()));
  return session.output.record(
      session.client.call("PATCH", subjects.one(session), json::Object{{"attributes", attributes}}));
}

Result<void> rotate(const Subjects& subjects, const Session& session) {
  CARBON_ASSIGN(const json::Value answer, session.client.call("POST", subjects.one(session) + "/rotate"));
  CARBON_TRY(show_with_secret(session, answer));
  // Whoever rotates their own secret must not be locked out by the copy that this command used.
  Credentials own = session.client.credentials();
  if (text_at(answer, "client_id") != own.client_id) return {};
  own.secret = text_at(answer, "client_secret");
  if (own.secret_file) return write_private_file(*own.secret_file, own.secret + '\n');
  return own.from_login ? log_in(own.url, own.client_id, own.secret) : Result<void>();
}

Result<void> set_members(const Subjects& subjects, bool add, const Session& session) {
  const Arguments& arguments = session.arguments;
  if (!arguments.has("--principal") && !arguments.has("--group")) return bad_request("Name a member; see --help");
  CARBON_TRY(check_subjects(session));  // first, so that a mistyped name leaves all as it was
  for (const std::string type : {"principal", "group"}) {
    for (const std::string& member : arguments.all("--" + type)) {
      const std::string path = fmt::format("{}/{}s/{}", subjects.one(session), type, percent_encode(member));
      CARBON_TRY(session.client.call(add ? "PUT" : "DELETE", path));
    }
  }
  return show(subjects, session);
}

Noun noun_of(const Subjects& subjects, std::string help, std::vector<Parameter> at_creation,
             const std::vector<Column>& columns) {
  const Parameter name = required("NAME", "Its name");
  at_creation.insert(at_creation.begin(), name);
  return {subjects.noun,
          std::move(help),
          {client_command("create", "Create one", std::move(at_creation), std::bind_front(create, subjects)),
           client_command("list", "List them", {}, std::bind_front(list, subjects, columns)),
           client_command("show", "Show one", {name}, std::bind_front(show, subjects)),
           client_command("delete", "Delete one, with its grants and memberships", {name},
                          std::bind_front(erase, subjects))}};
}

Noun with_secrets(Noun noun) {
  const Subjects subjects{noun.name};
  const Parameter name = required("NAME", "Its name or client id");
  noun.commands.append_range(std::vector{
      client_command("rotate", "Make a new secret; the old one and its tokens stop working", {name},
                     std::bind_front(rotate, subjects)),
      client_command("disable", "Refuse its secret and end its tokens", {name},
                     std::bind_front(set_disabled, subjects, true)),
      client_command("enable", "Accept its secret again", {name}, std::bind_front(set_disabled, subjects, false)),
      client_command("update", "Change its attributes",
                     {name, repeatable("--attribute", R"(Set KEY=VALUE, or KEY=["A", "LIST"])"),
                      repeatable("--remove-attribute", "Remove KEY")},
                     std::bind_front(update, subjects))});
  return noun;
}

Noun with_members(Noun noun, std::vector<Parameter> members) {
  const Subjects subjects{noun.name};
  members.insert(members.begin(), required("NAME", "The " + noun.name));
  noun.commands.push_back(client_command("add", "Add members", members, std::bind_front(set_members, subjects, true)));
  noun.commands.push_back(
      client_command("remove", "Remove members", members, std::bind_front(set_members, subjects, false)));
  return noun;
}

}  // namespace subject_commands
}  // namespace

std::vector<Noun> subject_nouns() {
  using namespace subject_commands;
  const Parameter role = repeatable("--role", "A role to give it");
  const Parameter principal = repeatable("--principal", "A principal");
  return {
      with_secrets(noun_of({"principal"}, "The people, services and agents of a tenant",
                           {role,
                            repeatable("--group", "A group to put it in"),
                            {"--kind", "person (the default), service or agent"},
                            repeatable("--attribute", R"(KEY=VALUE, or KEY=["A", "LIST"])")},
                           {"client_id", "kind", "roles", "groups", "disabled"})),
      with_members(noun_of({"group"}, "Groups of principals", {role}, {"name", "roles", "principals"}), {principal}),
      with_members(
          noun_of({"role"}, "Roles, for principals and groups", {}, {"name", "built_in", "groups", "principals"}),
          {principal, repeatable("--group", "A group")}),
      with_secrets(
          noun_of({"operator"}, "Those who run the server, outside any tenant",
                  {required("--role",
                            "admin; provisioner, who may only create tenants; or monitor, who may only read metrics")},
                  {"client_id", "roles", "disabled"})),
  };
}

}  // namespace carbon::cli
