#include "admin/jobs.h"
#include "api/admin/routes.h"
#include "warehouse/erasure.h"
#include "warehouse/history.h"

namespace carbon::api::admin {

// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace warehouse_handlers {

struct Erasure {
  OperationId id;
  std::string table_id;
  jobs::State state{};
  Nullable<std::string> error;
  Nullable<Time> ended_at;
  warehouse::ErasureReport report;

  static About about() {
    return {.name = "Erasure", .flat = "report", .notes = {{"id", "Its job's, by which to wait for it or cancel it"}}};
  }
};

Erasure shown(const jobs::Job& job) {
  return {job.id,       tenancy::table_id_text(job.object),
          job.state,    job.error,
          job.ended_ms, json::read_stored<warehouse::ErasureReport>(job.progress)};
}

Result<Erasure> erase(const Context& context, ObjectId table, const warehouse::ErasureRequest& request) {
  CARBON_ASSIGN(Erasure erasure, warehouse::request_erasure(context, table, request).transform(shown));
  erasure.report.dry_run = !request.apply;
  return erasure;
}

Result<Erasure> get_erasure(const Context& context, const std::string& id) {
  CARBON_ASSIGN(jobs::Job job, catalog::find_job(context, id, warehouse::erasure_kind));
  // The words can quote a row, which a manager of access need not be allowed to read.
  if (job.requested_by == context.caller().name) {
    CARBON_ASSIGN(job.error, warehouse::error_of(context, job));
  }
  return shown(job);
}

}  // namespace warehouse_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_warehouse_routes(const Scope& tenant) {
  using namespace warehouse_handlers;
  tenant.add(
      {"POST", "/tables/{id}/restore", "table.restore", "restoreTable", "Make an earlier snapshot its current one"},
      warehouse::restore_table, query);
  tenant.add(
      {"POST", "/tables/{id}/erase", "table.erase", "eraseRows",
       "Start a job that says what erasing these rows would do; with `apply`, it erases them and the table's history"},
      warehouse_handlers::erase);
  tenant.add({"GET", "/erasures/{id}", "erasure.get", "getErasure",
              "An erasure, with what it has done and what it could not reach"},
             get_erasure);
}

}  // namespace carbon::api::admin
