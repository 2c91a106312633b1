#include "base/encoding.h"
#include "cli/sql/statements.h"

namespace carbon::cli {
namespace {
namespace demo_commands {

/// In what the engines' dialects share, and the same rows on each.
constexpr auto shop = std::to_array<std::pair<std::string_view, std::string_view>>({
    {
        "customers",
#include "customers.sql.inc"
    },
    {
        "products",
#include "products.sql.inc"
    },
    {
        "orders",
#include "orders.sql.inc"
    },
});

constexpr const char* shop_ontology =
#include "ontology.yaml.inc"
    ;

constexpr const char* shop_pipeline =
#include "reports.sql.inc"
    ;

constexpr const char* shop_dashboard =
#include "dashboard.yaml.inc"
    ;

Result<void> make_tables(const Client& client) {
  CARBON_TRY(run_statement(client, {{"statement", "CREATE SCHEMA IF NOT EXISTS shop"}}));
  for (const auto& [name, statement] : shop) {
    const Result<json::Value> found =
        client.call("GET", client.in_iceberg(fmt::format("/namespaces/shop/tables/{}", name)));
    if (!failed_with(found, ErrorKind::not_found)) {
      CARBON_TRY(found);
      continue;
    }
    show_progress(fmt::format("Writing shop.{}", name));
    CARBON_TRY(run_statement(client, {{"statement", statement}}));
  }
  return {};
}

/// Only the views that are not there yet.
Result<void> make_pipeline(const Client& client) {
  const json::Object file{{"path", "reports.sql"}, {"text", shop_pipeline}};
  CARBON_ASSIGN(const json::Value plan, client.call("POST", client.in_tenant("/pipeline-plans"),
                                                    json::Object{{"files", json::Array(1, file)}}));
  for (const json::Value& step : plan.at("steps").as_array()) {
    if (step.at("action") != "create") continue;
    show_progress("Making " + text_at(step, "name"));
    CARBON_TRY(run_statement(client, {{"statement", step.at("statement")}}));
  }
  show_progress("");
  return {};
}

/// A tenant that has one already keeps it.
Result<void> make_ontology(const Client& client) {
  const std::string path = client.in_tenant("/ontology/model");
  CARBON_ASSIGN(const json::Value model, client.call("GET", path));
  if (model.at("version") != 0) return {};
  CARBON_TRY(
      client.call("PUT", path, json::Object{{"yaml", shop_ontology}, {"file", "the shop's ontology"}, {"version", 0}}));
  return {};
}

/// One of that name that is there already stays as it is.
Result<void> make_dashboard(const Client& client) {
  const std::string path = client.in_tenant("/document-files");
  CARBON_ASSIGN(const json::Value plan,
                client.call("POST", path, json::Object{{"yaml", shop_dashboard}, {"dry_run", true}}));
  if (!plan.at("created").as_bool()) return {};
  CARBON_ASSIGN(const json::Value made, client.call("POST", path, json::Object{{"yaml", shop_dashboard}}));
  const json::Object grant{
      {"role", "reader"}, {"privilege", "DOCUMENT_READ"}, {"on", json::Object{{"document", made.at("id")}}}};
  CARBON_TRY(client.call("POST", client.in_tenant("/grants"), grant));
  return {};
}

/// One that is there already keeps its secret.
Result<json::Value> make_principal(const Client& client, const std::string& name, const json::Value& role,
                                   std::string_view kind) {
  Result<json::Value> principal = client.call("GET", client.in_tenant("/principals/" + percent_encode(name)));
  if (failed_with(principal, ErrorKind::not_found)) {
    principal = client.call("POST", client.in_tenant("/principals"),
                            json::Object{{"name", name}, {"roles", json::Array(1, role)}, {"kind", kind}});
  }
  if (!principal) return principal;
  return json::Object{{"role", role},
                      {"client_id", principal->at("client_id")},
                      {"client_secret", principal->as_object()["client_secret"]}};
}

/// One for each role, and an agent.
Result<json::Array> make_principals(const Client& client, const json::Array& roles) {
  json::Array made;
  for (const json::Value& role : roles) {
    if (!role.at("built_in").as_bool()) continue;
    CARBON_ASSIGN(made.emplace_back(nullptr),
                  make_principal(client, "demo-" + text_at(role, "name"), role.at("name"), "person"));
  }
  CARBON_ASSIGN(made.emplace_back(nullptr), make_principal(client, "demo-agent", "reader", "agent"));
  return made;
}

Result<void> demo(const Session& session) {
  const Client& client = session.client;
  // First, so that one who may not make principals is refused before anything is made.
  CARBON_ASSIGN(const json::Array roles, client.list(client.in_tenant("/roles"), "roles"));
  CARBON_TRY(make_tables(client));
  CARBON_TRY(make_pipeline(client));
  CARBON_TRY(make_ontology(client));
  CARBON_TRY(make_dashboard(client));
  CARBON_TRY(session.output.table(make_principals(client, roles), {"role", "client_id", "client_secret"}));
  if (session.output.as_json) return {};
  fmt::print(R"(
A secret is shown only when it is made. The tables are shop.customers, shop.products and shop.orders. Try:

  carbon sql "SELECT status, count(*) AS orders, sum(amount) AS amount FROM shop.orders GROUP BY status"
  carbon pipeline list
  carbon document run "Shop sales" by_category --input country=DE
  carbon ontology query '{{"objects": "order", "group_by": "customer.country"}}'

demo-agent sees only the ontology. Give an MCP client the command `carbon mcp`, with its CARBON_CLIENT_ID and CARBON_CLIENT_SECRET.
)");
  return {};
}

}  // namespace demo_commands
}  // namespace

Noun demo_noun() {
  using namespace demo_commands;
  return {
      "demo",
      "Fill a tenant with a small shop, its pipeline, ontology and dashboard, a principal of each role, and an agent",
      {client_command("", "", {}, demo)}};
}

}  // namespace carbon::cli
