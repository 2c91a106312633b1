#include "policies/policies.h"

#include "api/admin/routes.h"
#include "policies/inspect.h"
#include "policies/projector.h"
#include "sql/own_statements.h"
#include "sql/results.h"

namespace carbon::api::admin {
namespace {
namespace policy_handlers {

constexpr std::int64_t max_preview_rows = 1000;
constexpr auto preview_wait = std::chrono::seconds(50);

Result<std::optional<ObjectId>> table_in_query(const Call& call) {
  CARBON_ASSIGN(const auto named, call.query("table"));
  if (!named) return std::nullopt;
  return table_id_in(*named);
}

Answer create(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(const catalog::ObjectName on, object_in(fields));
  return json_answer(policies::create_policy(call.context, on, fields));
}

Answer list(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto table, table_in_query(call));
  CARBON_ASSIGN(const auto page, policies::list_policies(call.context, table, request));
  return page_answer("policies", page, std::identity());
}

Answer get(Call& call) {
  CARBON_ASSIGN(const std::string reference, call.parameter("policy"));
  return json_answer(policies::get_policy(call.context, reference));
}

Answer update(Call& call) {
  CARBON_ASSIGN(const std::string reference, call.parameter("policy"));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  return json_answer(policies::update_policy(call.context, reference, fields));
}

Answer remove(Call& call) {
  CARBON_ASSIGN(const std::string reference, call.parameter("policy"));
  return no_content(policies::remove_policy(call.context, reference));
}

Result<json::Object> sample_of(const Call& call, const catalog::Context& as_other, const sql::Statement& sent) {
  const Failure too_late = unavailable("The engine gave no rows in {} s", preview_wait.count());
  CARBON_ASSIGN(const sql::Statement statement, sql::collect(call.service.statements, as_other, sent, too_late));
  CARBON_ASSIGN(const json::Array rows, sql::read_rows(as_other, statement));
  CARBON_TRY(sql::discard_result(as_other, statement));
  return json::Object{{"columns", statement.manifest->columns}, {"rows", rows}};
}

Answer preview(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"on", "principal", "limit"}));
  CARBON_ASSIGN(const catalog::ObjectName on, object_in(fields));
  CARBON_ASSIGN(const std::string principal, fields.required<std::string>("principal"));
  CARBON_ASSIGN(const std::int64_t limit, fields.value_or<std::int64_t>("limit", 20));
  if (limit < 0 || limit > max_preview_rows) return bad_request("A preview's limit is from 0 to {}", max_preview_rows);
  CARBON_ASSIGN(policies::Preview found, policies::preview(call.context, on, principal, limit));
  found.verdict.insert({{"sample", nullptr}, {"sample_error", nullptr}});
  if (!found.sample) return http::json_response(found.verdict);
  sql::StatementRunner& statements = call.service.statements;
  CARBON_ASSIGN(const sql::Statement sent, statements.submit(found.sample->context, found.sample->query));
  call.pause = {[&statements, sent](const auto& resume) { statements.await(sent, preview_wait, resume); },
                [found, sent](Call& later) -> Answer {
                  const Result<json::Object> sample = sample_of(later, found.sample->context, sent);
                  json::Object body = found.verdict;
                  sample ? void(body["sample"] = *sample) : void(body["sample_error"] = sample.error().message);
                  return http::json_response(body);
                }};
  return http::busy_response();
}

Answer projections(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto table, table_in_query(call));
  CARBON_ASSIGN(const auto page, policies::list_projections(call.context, table, request));
  return page_answer("projections", page, std::identity());
}

Answer drop_projections(Call& call) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  return no_content(policies::drop_projections(call.context, table));
}

}  // namespace policy_handlers
}  // namespace

void add_policy_routes(const RouteGroup& tenant) {
  using namespace policy_handlers;
  tenant.add({"POST", "/policies", "policy.create", create});
  tenant.add({"GET", "/policies", "policy.list", list});
  tenant.add({"POST", "/policies/preview", "policy.preview", preview}, Route::Mode::query);
  tenant.add({"GET", "/policies/{policy}", "policy.get", get});
  tenant.add({"PATCH", "/policies/{policy}", "policy.update", update});
  tenant.add({"DELETE", "/policies/{policy}", "policy.remove", remove});
  tenant.add({"GET", "/projections", "projection.list", projections});
  tenant.add({"DELETE", "/tables/{id}/projections", "projection.drop", drop_projections});
}

}  // namespace carbon::api::admin
