#include "connections/connections.h"

#include <fmt/ranges.h>

#include "api/admin/routes.h"
#include "base/text.h"
#include "mirror/browse.h"
#include "mirror/refresher.h"
#include "mirror/resolve.h"

namespace carbon::api::admin {
namespace {
namespace connection_handlers {

Result<json::Object> shown(const Call& call, const catalog::ForeignPtr& connection) {
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  json::Object out = connections::to_json(view, *connection);
  if (!view.decide(connection->target()).held.has(access::Privilege::connection_manage)) return out;
  CARBON_ASSIGN(const json::Object status, mirror::read_status(call.context, connection->id));
  out.insert(status.begin(), status.end());
  return out;
}

Answer answer_with(const Call& call, const Result<catalog::ForeignPtr>& connection) {
  return json_answer(connection.and_then(std::bind_front(shown, std::cref(call))));
}

Answer create(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  return answer_with(call, connections::create_connection(call.context, fields));
}

Answer list(Call& call) {
  CARBON_ASSIGN(const auto all, call.context.view().and_then(connections::list_connections));
  json::Array items;
  for (const catalog::ForeignPtr& connection : all) {
    CARBON_ASSIGN(items.emplace_back(nullptr), shown(call, connection));
  }
  return http::json_response(json::Object{{"connections", items}, {"next", nullptr}});
}

Answer get(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  return answer_with(call, view.find_foreign({name}, std::nullopt));
}

Answer update(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  return answer_with(call, connections::update_connection(call.context, name, fields));
}

Answer erase(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return no_content(mirror::delete_connection(call.context, name));
}

Answer schedule(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(mirror::set_schedule(call.context, name, fields));
  return get(call);
}

Answer refresh(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"on", "details"}));
  CARBON_ASSIGN(const catalog::ObjectName on, object_in(fields));
  if (!on.connection) return bad_request("The field on needs a connection");
  CARBON_ASSIGN(const bool with_details, fields.value_or("details", true));
  return json_answer(
      mirror::start_refresh(call.context, on.coordinate(), with_details).transform(&mirror::Run::to_json));
}

template <class Enum, std::size_t Count>
Result<std::optional<Enum>> one_of(const Call& call, std::string_view name, const EnumNames<Enum, Count>& names) {
  CARBON_ASSIGN(const auto text, call.query(name));
  const std::optional<Enum> found = names.parse(to_lower(text.value_or("")));
  if (text && !found) return bad_request("{} must be one of {}, not \"{}\"", name, fmt::join(names.names, ", "), *text);
  return found;
}

Answer objects(Call& call) {
  mirror::ObjectFilter filter;
  CARBON_ASSIGN(filter.coordinate.emplace_back(), call.parameter("name"));
  CARBON_ASSIGN(const auto schema, call.query("schema"));
  if (schema) filter.coordinate.push_back(*schema);
  CARBON_ASSIGN(filter.kind, one_of(call, "kind", catalog::foreign_kinds));
  CARBON_ASSIGN(filter.sync, one_of(call, "state", mirror::sync_names));
  CARBON_ASSIGN(const auto conflicts, call.query("conflicts"));
  const std::optional<bool> only_conflicts = parse_boolean(conflicts.value_or("false"));
  if (!only_conflicts) return bad_request("The parameter conflicts must be true or false, not \"{}\"", *conflicts);
  filter.only_conflicts = *only_conflicts;
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, mirror::list_objects(call.context, filter, request));
  return page_answer("objects", page, std::identity());
}

Answer describe(Call& call) {
  CARBON_ASSIGN(const catalog::ObjectName on, only_object_in(call));
  return json_answer(mirror::describe_object(call.context, on));
}

Answer resolve(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"on", "action", "all", "version"}));
  CARBON_ASSIGN(const catalog::ObjectName on, object_in(fields));
  CARBON_ASSIGN(const std::string action, fields.required<std::string>("action"));
  const auto how = mirror::resolution_names.parse(to_lower(action));
  if (!how) return bad_request("The action is accept or discard, not \"{}\"", action);
  CARBON_ASSIGN(const bool all, fields.value_or("all", false));
  CARBON_ASSIGN(const auto version, fields.optional<std::string>("version"));
  CARBON_ASSIGN(const std::int64_t count, mirror::resolve(call.context, on, *how, all, version));
  return http::json_response(json::Object{{"resolved", count}});
}

}  // namespace connection_handlers
}  // namespace

void add_connection_routes(const RouteGroup& tenant) {
  using namespace connection_handlers;
  using enum Route::Mode;
  tenant.add({"POST", "/connections", "connection.create", create}, foreign);
  tenant.add({"GET", "/connections", "connection.list", list});
  tenant.add({"GET", "/connections/{name}", "connection.get", get});
  tenant.add({"PATCH", "/connections/{name}", "connection.update", update}, foreign);
  tenant.add({"DELETE", "/connections/{name}", "connection.delete", erase});
  tenant.add({"PATCH", "/connections/{name}/schedule", "connection.schedule", schedule});
  tenant.add({"GET", "/connections/{name}/objects", "mirror.list", objects});
  tenant.add({"POST", "/mirror/refresh", "mirror.refresh", refresh});
  tenant.add({"POST", "/mirror/describe", "mirror.describe", describe}, query);
  tenant.add({"POST", "/mirror/resolve", "mirror.resolve", resolve});
}

}  // namespace carbon::api::admin
