#include "policies/policies.h"

#include "api/admin/routes.h"
#include "policies/inspect.h"
#include "policies/projector.h"
#include "sql/own_statements.h"
#include "sql/results.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace policy_handlers {

constexpr auto preview_wait = std::chrono::seconds(50);

struct NewPreview {
  catalog::ObjectName on;
  std::string principal;
  std::int64_t limit = 20;

  static About about() {
    return {.defaults = "limit", .ranges = {{"limit", 0, 1000}}, .notes = {{"limit", "The most rows"}}};
  }
};

struct Sample {
  Raw<std::vector<sql::ResultColumn>> columns;
  Raw<std::vector<std::vector<Text>>> rows;
};

struct Preview {
  policies::Preview::Verdict verdict;
  Nullable<Sample> sample;
  Nullable<std::string> sample_error;

  static About about() { return {.name = "Preview", .flat = "verdict"}; }
};

Result<Sample> sample_of(const Call& call, const catalog::Context& as_other, const sql::Statement& sent) {
  const Failure too_late = unavailable("The engine gave no rows in {} s", preview_wait.count());
  CARBON_ASSIGN(const sql::Statement statement, sql::collect(call.service.statements, as_other, sent, too_late));
  CARBON_ASSIGN(const json::Array rows, sql::read_rows(as_other, statement));
  CARBON_TRY(sql::discard_result(as_other, statement));
  return Sample{statement.manifest->columns, rows};
}

Described<Preview> preview(Call& call, const NewPreview& request) {
  CARBON_ASSIGN(const policies::Preview found,
                policies::preview(call.context, request.on, request.principal, request.limit));
  if (!found.sample) return Preview{found.verdict};
  sql::StatementRunner& statements = call.service.statements;
  CARBON_ASSIGN(const sql::Statement sent, statements.submit(found.sample->context, found.sample->query));
  call.pause = {[&statements, sent](const auto& resume) { statements.await(sent, preview_wait, resume); },
                [found, sent](Call& later) -> Described<Preview> {
                  const Result<Sample> sample = sample_of(later, found.sample->context, sent);
                  return sample ? Preview{found.verdict, *sample} : Preview{found.verdict, {}, sample.error().message};
                }};
  return http::busy_response();
}

}  // namespace policy_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_policy_routes(const Scope& tenant) {
  using namespace policy_handlers;
  tenant.add({"POST", "/policies", "policy.create", "createPolicy", "Set a row filter and masks on a table or a tag"},
             policies::create_policy, foreign);
  tenant.add({"GET", "/policies", "policy.list", "listPolicies", "The policies that the caller manages", "policies"},
             [](const Context& context, const Parameters<OfTable>& table, const PageRequest& page) {
               return policies::list_policies(context, table.id(), page);
             });
  tenant.add(
      {"POST", "/policies/preview", "policy.preview", "previewPolicies", "What a principal would see of a table"},
      preview, foreign_query);
  tenant.add({"GET", "/policies/{policy}", "policy.get", "getPolicy", "One policy"}, policies::get_policy);
  tenant.add({"PATCH", "/policies/{policy}", "policy.update", "updatePolicy", "Replace the fields that are given"},
             policies::update_policy, foreign);
  tenant.add({"DELETE", "/policies/{policy}", "policy.remove", "removePolicy", "Remove a policy"},
             policies::remove_policy);
  tenant.add({"GET", "/projections", "projection.list", "listProjections",
              "The projections of the tables whose access the caller manages", "projections"},
             [](const Context& context, const Parameters<OfTable>& table, const PageRequest& page) {
               return policies::list_projections(context, table.id(), page);
             });
  tenant.add({"DELETE", "/tables/{id}/projections", "projection.drop", "dropProjections",
              "Drop a table's projections, so that they are built anew"},
             policies::drop_projections);
}

}  // namespace carbon::api::admin
