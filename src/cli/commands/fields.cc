#include "cli/commands/fields.h"

#include "base/encoding.h"
#include "base/text.h"

namespace carbon::cli {
namespace {

std::string flag_of(const Field& field) {
  std::string flag = field.other_flag.empty() ? "--" + field.key : field.other_flag;
  std::ranges::replace(flag, '_', '-');
  return flag;
}

Result<json::Value> seconds_in(const std::string& flag, const std::string& text) {
  const std::string lower = to_lower(text);
  for (const auto& [unit, seconds] : {std::pair{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86'400}}) {
    const auto count = lower.ends_with(unit) ? parse_integer(lower.substr(0, lower.size() - 1)) : std::nullopt;
    if (count >= 0 && count <= INT32_MAX) return *count * seconds;
  }
  return bad_request("{} takes a whole number of seconds, or one such as 90m, 12h or 7d, not \"{}\"", flag, text);
}

Result<json::Value> value_of(const Field& field, const std::vector<std::string>& typed) {
  const std::string& text = typed.back();
  if (field.type == Field::Type::list) return json::to_array(typed);
  if (field.type == Field::Type::text) return json::Value(text);
  if (field.type == Field::Type::number) {
    if (const auto number = parse_integer(text)) return *number;
    if (field.key.ends_with("_seconds")) return seconds_in(flag_of(field), text);
    return bad_request("{} takes a whole number, not \"{}\"", flag_of(field), text);
  }
  if (const auto truth = parse_boolean(text)) return *truth;
  return bad_request("{} takes true or false, not \"{}\"", flag_of(field), text);
}

std::string path_of(const Collection& collection, const Session& session) {
  return collection.path + '/' + percent_encode(session.arguments.get("NAME"));
}

Result<void> save(const Collection& collection, bool is_new, const Session& session) {
  CARBON_ASSIGN(json::Object body, fields_in(session.arguments, collection.fields));
  CARBON_ASSIGN(const json::Object fixed, fields_in(session.arguments, collection.fixed_fields));
  body.insert(fixed.begin(), fixed.end());
  if (is_new) body["name"] = session.arguments.get("NAME");
  if (collection.add_more) CARBON_TRY(collection.add_more(session.arguments, body));
  if (body.empty()) return bad_request("Say what to change; see --help");
  return session.output.record(is_new ? session.client.call("POST", collection.path, body)
                                      : session.client.call("PATCH", path_of(collection, session), body));
}

Result<void> list_in(const Collection& collection, const Session& session) {
  return session.output.table(session.client.list(collection.path, collection.key), collection.columns);
}

Result<void> show_in(const Collection& collection, const Session& session) {
  return session.output.record(session.client.call("GET", path_of(collection, session)));
}

Result<void> erase(const Collection& collection, const Session& session) {
  return session.output.done(session.client.call("DELETE", path_of(collection, session)),
                             fmt::format("Deleted the {} {}", collection.noun, session.arguments.get("NAME")));
}

}  // namespace

std::vector<Parameter> flags_of(std::span<const Field> fields) {
  std::vector<Parameter> flags;
  for (const Field& field : fields) {
    flags.push_back(field.type == Field::Type::list ? repeatable(flag_of(field), field.help)
                                                    : Parameter{flag_of(field), field.help});
  }
  return flags;
}

Result<json::Object> fields_in(const Arguments& arguments, std::span<const Field> fields) {
  json::Object body;
  for (const Field& field : fields) {
    if (!arguments.has(flag_of(field))) continue;
    CARBON_ASSIGN(body[field.key], value_of(field, arguments.all(flag_of(field))));
  }
  return body;
}

Noun noun_of(const Collection& collection) {
  const Parameter name = required("NAME", "Its name");
  std::vector<Parameter> changeable{name};
  changeable.append_range(flags_of(collection.fields));
  changeable.append_range(collection.more_flags);
  std::vector<Parameter> all = changeable;
  all.insert_range(all.begin() + 1, flags_of(collection.fixed_fields));
  return {collection.noun,
          collection.help,
          {client_command("create", "Try one, and add it if it works", all, std::bind_front(save, collection, true)),
           client_command("list", "List them", {}, std::bind_front(list_in, collection)),
           client_command("show", "Show one", {name}, std::bind_front(show_in, collection)),
           client_command("update", "Change one; an empty value clears a field", changeable,
                          std::bind_front(save, collection, false)),
           client_command("delete", "Delete one", {name}, std::bind_front(erase, collection))}};
}

}  // namespace carbon::cli
