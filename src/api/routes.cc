#include "api/routes.h"

#include "api/admin/routes.h"
#include "api/engine/routes.h"
#include "api/iceberg/routes.h"
#include "api/mcp/routes.h"
#include "database/migrations.h"

namespace carbon::api {
namespace {

Result<void> check_ready(const Service& service) {
  catalog::Catalog& catalog = service.catalog;
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog.states.latest({}));
  CARBON_TRY(catalog.keyrings.open(platform->setup().keyring, Blocking::allowed));
  CARBON_ASSIGN(const auto transaction, catalog.database.begin(database::Mode::read));
  CARBON_TRY(database::read_schema_number(*transaction));
  return {};
}

http::Reply readiness(const Service& service, const http::Request& request) {
  request.trace.action = "health";
  if (service.monitor.draining) return http::error_response(503, "ServiceUnavailableException", "Carbon is stopping");
  const auto run = [&service] {
    const Result<void> ready = check_ready(service);
    return ready ? http::json_response(json::write_object(admin::Status{"ready"}))
                 : http::error_response(ready.error());
  };
  return http::Work{.lane = "health", .run = run};
}

Answer metrics(Call& call) {
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  CARBON_TRY(view.require_on_tenant(access::Privilege::metrics_read));
  return http::Response{.headers = "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n",
                        .body = call.service.monitor.metrics_text(call.service.catalog)};
}

}  // namespace

void add_routes(http::Router& router, const Service& service) {
  iceberg_rest::add_routes(router, service);
  iceberg_rest::add_build_routes(router, service);
  admin::add_routes(router, service);
  engine::add_routes(router, service);
  mcp::add_routes(router, service);
  router.mount("/v1", [](const http::Request& request) {
    return http::error_response(
        not_found("There is no route {}; the catalog's URI ends in {}", request.path, iceberg_rest::base_path).error());
  });
  router.add("GET", "/healthz", [](const http::Request& request) {
    request.trace.action = "health";
    return http::json_response(json::write_object(admin::Status{"alive"}));
  });
  router.add("GET", "/readyz", std::bind_front(readiness, std::cref(service)));
  RouteGroup{router, service, "", RouteGroup::Into::platform, "api"}.add({"GET", "/metrics", "metrics.read", metrics});
}

}  // namespace carbon::api
