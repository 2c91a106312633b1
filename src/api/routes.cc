#include "api/routes.h"

#include "api/admin/routes.h"
#include "api/iceberg/routes.h"

namespace carbon::api {
namespace {

http::Response readiness(database::Database& database) {
  const Result<database::Rows> answered = database.read({"SELECT count(*) FROM migrations"});
  return answered ? http::json_response(json::Object{{"status", "ready"}}) : http::error_response(answered.error());
}

}  // namespace

void add_routes(http::Router& router, const Service& service) {
  iceberg_rest::add_routes(router, service);
  admin::add_routes(router, service);
  router.mount("/v1", [](const http::Request& request) {
    return http::error_response(
        not_found("There is no route {}; the catalog's URI ends in {}", request.path, iceberg_rest::base_path).error());
  });
  router.add("GET", "/healthz",
             [](const http::Request&) { return http::json_response(json::Object{{"status", "alive"}}); });
  router.add("GET", "/readyz", [&service](const http::Request&) {
    return http::Work{.lane = "health", .run = [&service] { return readiness(service.catalog.database); }};
  });
}

}  // namespace carbon::api
