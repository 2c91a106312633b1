#include "base/encoding.h"
#include "cli/sql/statements.h"

namespace carbon::cli {
namespace {

/// In what the engines' dialects share, and the same rows on each.
constexpr auto shop = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"customers", R"(
SELECT i AS id,
       'Customer ' || CAST(i AS STRING) AS name,
       'customer' || CAST(i AS STRING) || '@example.com' AS email,
       split_part('BR,DE,FR,IN,JP,NG,US', ',', CAST(i * i % 11 % 7 + 1 AS INT)) AS country,
       DATE '2023-01-01' + CAST(i * 37 % 700 AS INT) AS joined_on
FROM range(1, 201) AS numbers(i))"},
    {"products", R"(
SELECT i AS id,
       split_part('Small,Large,Light,Sturdy,Folding', ',', CAST(i % 5 + 1 AS INT)) || ' ' ||
           split_part('kettle,lamp,chair,tent,pan,shelf,table,stove', ',', CAST(i % 8 + 1 AS INT)) AS name,
       split_part('kitchen,lighting,furniture,outdoors,kitchen,furniture,furniture,outdoors', ',', CAST(i % 8 + 1 AS INT)) AS category,
       CAST(5 + i * 53 % 190 + 0.95 AS DECIMAL(9, 2)) AS price
FROM range(1, 41) AS numbers(i))"},
    {"orders", R"(
SELECT i AS id,
       i * i % 1009 % 200 + 1 AS customer_id,
       p.id AS product_id,
       CAST(i % 7 % 4 + 1 AS INT) AS quantity,
       CAST(p.price * (i % 7 % 4 + 1) AS DECIMAL(11, 2)) AS amount,
       CASE WHEN i > 4900 THEN 'open' WHEN i % 23 = 0 THEN 'returned' ELSE 'delivered' END AS status,
       DATE '2025-01-01' + CAST(floor(i / 14) AS INT) AS ordered_on
FROM range(1, 5001) AS numbers(i) JOIN shop.products p ON p.id = i * i % 997 % 40 + 1)"},
});

Result<void> make_tables(const Client& client) {
  CARBON_TRY(run_statement(client, {{"statement", "CREATE SCHEMA IF NOT EXISTS shop"}}));
  for (const auto& [name, query] : shop) {
    const Result<json::Value> found =
        client.call("GET", client.in_iceberg(fmt::format("/namespaces/shop/tables/{}", name)));
    if (!failed_with(found, ErrorKind::not_found)) {
      CARBON_TRY(found);
      continue;
    }
    show_progress(fmt::format("Writing shop.{}", name));
    CARBON_TRY(run_statement(client, {{"statement", fmt::format("CREATE TABLE shop.{} AS{}", name, query)}}));
  }
  return {};
}

/// One for each role. One that is there already keeps its secret.
Result<json::Array> make_principals(const Client& client, const json::Array& roles) {
  json::Array made;
  for (const json::Value& role : roles) {
    if (!role.at("built_in").as_bool()) continue;
    const std::string name = "demo-" + text_at(role, "name");
    Result<json::Value> principal = client.call("GET", client.in_tenant("/principals/" + percent_encode(name)));
    if (failed_with(principal, ErrorKind::not_found)) {
      principal = client.call("POST", client.in_tenant("/principals"),
                              json::Object{{"name", name}, {"roles", json::Array{role.at("name")}}});
    }
    if (!principal) return Failure(principal.error());
    made.emplace_back(json::Object{{"role", role.at("name")},
                                   {"client_id", principal->at("client_id")},
                                   {"client_secret", principal->as_object()["client_secret"]}});
  }
  return made;
}

Result<void> demo(const Session& session) {
  const Client& client = session.client;
  // First, so that one who may not make principals is refused before anything is made.
  CARBON_ASSIGN(const json::Array roles, client.list(client.in_tenant("/roles"), "roles"));
  CARBON_TRY(make_tables(client));
  CARBON_TRY(session.output.table(make_principals(client, roles), {"role", "client_id", "client_secret"}));
  if (session.output.as_json) return {};
  fmt::print(R"(
A secret is shown only when it is made. The tables are shop.customers, shop.products and shop.orders. Try:

  carbon sql "SELECT status, count(*) AS orders, sum(amount) AS amount FROM shop.orders GROUP BY status"
)");
  return {};
}

}  // namespace

Noun demo_noun() {
  return {"demo", "Fill a tenant with a small shop, and a principal of each role", {client_command("", "", {}, demo)}};
}

}  // namespace carbon::cli
