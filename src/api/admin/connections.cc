#include "connections/connections.h"

#include <fmt/ranges.h>

#include "api/admin/routes.h"
#include "base/text.h"
#include "mirror/browse.h"
#include "mirror/refresher.h"
#include "mirror/resolve.h"
#include "syncs/syncs.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace connection_handlers {

struct Connection {
  struct Details {
    connections::Settings settings;
    bool inherit_grants = false;
    mirror::Status status;

    static About about() {
      return {.flat = "settings status",
              .omitted = "type",
              .notes = {{"inherit_grants", "Whether grants on the tenant reach it"}}};
    }
  };

  std::string id;
  std::string name;
  connections::Product type{};
  std::optional<Details> details;

  static About about() {
    return {.name = "Connection",
            .description = "All but its id, name and type are only for those with CONNECTION_MANAGE",
            .flat = "details"};
  }
};

Result<Connection> shown(const Context& context, const Result<catalog::ForeignPtr>& found) {
  CARBON_ASSIGN(const catalog::ForeignPtr connection, auto(found));
  CARBON_ASSIGN(const View view, context.view());
  const auto settings = connections::Settings::of(*connection);
  Connection out{connection->id_text(), connection->name, settings.product};
  if (!view.decide(connection->target()).held.has(access::Privilege::connection_manage)) return out;
  CARBON_ASSIGN(const mirror::Status status, mirror::read_status(context, connection->id));
  out.details = {settings, connection->inherits_grants, status};
  return out;
}

Result<Connection> create(const Context& context, const connections::NewConnection& request) {
  return shown(context, connections::create_connection(context, request));
}

Result<Page<Connection>> list(const View& view) {
  CARBON_ASSIGN(const auto all, connections::list_connections(view));
  Page<Connection> page({});
  for (const catalog::ForeignPtr& connection : all) {
    CARBON_ASSIGN(page.items.emplace_back(), shown(view.context(), connection));
  }
  return page;
}

Result<Connection> get(const Context& context, const std::string& name) {
  CARBON_ASSIGN(const View view, context.view());
  return shown(context, view.find_foreign({name}, std::nullopt));
}

Result<Connection> update(const Context& context, const std::string& name,
                          const connections::ConnectionUpdate& request) {
  return shown(context, connections::update_connection(context, name, request));
}

Result<Connection> schedule(const Context& context, const std::string& name, const mirror::Schedule& request) {
  CARBON_TRY(mirror::set_schedule(context, name, request));
  return get(context, name);
}

struct NewRefresh {
  catalog::ObjectName on;
  bool details = true;

  static About about() { return {.defaults = "details", .notes = {{"details", "False for names alone"}}}; }
};

Result<mirror::ShownRun> refresh(const Context& context, const NewRefresh& request) {
  if (!request.on.connection) return bad_request("The field on needs a connection");
  return mirror::start_refresh(context, request.on.coordinate(), request.details).transform(&mirror::Run::shown);
}

struct Filter {
  std::optional<std::string> schema;
  std::optional<OneOf<"foreign_schema foreign_table">> kind;
  std::optional<mirror::Sync> state;
  bool conflicts = false;

  static About about() {
    return {
        .defaults = "conflicts",
        .notes = {{"schema", "Only the tables of this schema"}, {"conflicts", "Only those that wait for a person"}}};
  }
};

auto objects(const Context& context, const std::string& name, const Parameters<Filter>& asked,
             const PageRequest& page) {
  mirror::ObjectFilter filter{
      {name}, catalog::foreign_kinds.parse(asked.kind.value_or("")), asked.state, asked.conflicts};
  if (asked.schema) filter.coordinate.push_back(*asked.schema);
  return mirror::list_objects(context, filter, page);
}

struct Resolve {
  catalog::ObjectName on;
  mirror::Resolution action{};
  bool all = false;
  std::optional<std::string> version;

  static About about() {
    return {.defaults = "all",
            .notes = {{"all", "Accept everything in it too"},
                      {"version", "From its description. If it has another by now, the answer is 409"}}};
  }
};

struct Resolved {
  std::int64_t resolved = 0;
};

Result<Resolved> resolve(const Context& context, const Resolve& request) {
  CARBON_ASSIGN(const std::int64_t count,
                mirror::resolve(context, request.on, request.action, request.all, request.version));
  return Resolved{count};
}

Result<void> erase(const Context& context, const std::string& name) {
  CARBON_TRY(syncs::check_has_no_sync(context, name));
  return mirror::delete_connection(context, name);
}

}  // namespace connection_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_connection_routes(const Scope& tenant) {
  using namespace connection_handlers;
  const std::string one = "/connections/{name}";
  tenant.add({"POST", "/connections", "connection.create", "createConnection",
              "Add a foreign database, after signing in to it"},
             create, foreign);
  tenant.add({"GET", "/connections", "connection.list", "listConnections", "Those in which the caller holds anything",
              "connections"},
             list);
  tenant.add({"GET", one, "connection.get", "getConnection", "One connection, with its latest refresh"}, get);
  tenant.add({"PATCH", one, "connection.update", "updateConnection", "Change how Carbon signs in"}, update, foreign);
  tenant.add({"DELETE", one, "connection.delete", "deleteConnection", "Delete it, with all grants and labels in it"},
             erase);
  tenant.add({"PATCH", one + "/schedule", "connection.schedule", "scheduleRefresh", "Refresh its mirror regularly"},
             schedule);
  tenant.add({"GET", one + "/objects", "mirror.list", "listForeignObjects",
              "Its schemas and tables, as the mirror has them", "objects"},
             objects);
  tenant.add({"POST", "/mirror/refresh", "mirror.refresh", "refreshMirror",
              "Start a refresh; its connection shows how far it is"},
             refresh);
  tenant.add(
      {"POST", "/mirror/describe", "mirror.describe", "describeForeignObject",
       "A foreign schema or table, and what depends on it"},
      [](const Context& context, const OnObject& request) { return mirror::describe_object(context, request.on); },
      query);
  tenant.add({"POST", "/mirror/resolve", "mirror.resolve", "resolveForeignObject",
              "Agree with the origin, keeping or discarding what was said here"},
             resolve);
}

}  // namespace carbon::api::admin
