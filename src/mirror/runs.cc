#include "mirror/runs.h"

#include "auth/object_name.h"
#include "base/codec.h"

#define OF_CONNECTION " WHERE tenant_id = $1 AND connection_id = $2"

namespace carbon::mirror {
namespace {

using database::Rows;

void make_row(catalog::Draft& draft, ObjectId connection) {
  draft.write({"INSERT INTO mirror_databases (tenant_id, connection_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
               {draft.tenant(), connection}});
}

}  // namespace

ShownRun Run::shown() const {
  const std::string_view outcome = error.empty() ? "succeeded" : "failed";
  return {id,
          catalog::ObjectName::foreign(coordinate),
          with_details,
          requested_by,
          ended_ms ? outcome : "running",
          phase,
          done,
          total,
          tables,
          added,
          changed,
          gone,
          unseen,
          error,
          started_ms,
          ended_ms};
}

Result<void> begin_run(catalog::Draft& draft, const Run& run, jobs::Job job) {
  CARBON_ASSIGN(const auto other, jobs::find_unfinished(draft.transaction(), job.tenant, job.kind, job.key));
  if (other)
    return already_exists("The connection {} is being refreshed; wait for that to end", run.coordinate.front());
  make_row(draft, run.connection);
  draft.write({"UPDATE mirror_databases SET run_id = $3, run = $4" OF_CONNECTION,
               {draft.tenant(), run.connection, run.id, json::serialize(json::write_object(run.shown()))}});
  draft.write(jobs::enqueue(std::move(job), draft.now_ms()));
  return {};
}

Result<void> report(catalog::Draft& draft, const jobs::Lease& lease, const Run& run) {
  CARBON_TRY(lease.confirm(draft));
  const json::Object shown = json::write_object(run.shown());
  draft.write(
      {"UPDATE mirror_databases SET run = $3" OF_CONNECTION, {draft.tenant(), run.connection, json::serialize(shown)}});
  draft.write(lease.progress(shown));
  return {};
}

Result<Status> read_status(const catalog::Context& context, ObjectId connection) {
  // In one statement, since a refresh is over only when its job is, and another can begin.
  const database::Statement select{
      "SELECT run, names_seconds, details_seconds, CASE WHEN state IN ('pending', 'running') THEN 1 ELSE 0 END, error "
      "FROM mirror_databases m"
      " LEFT JOIN jobs ON jobs.tenant_id = $1 AND jobs.id = run_id WHERE m.tenant_id = $1 AND connection_id = $2",
      {context.tenant().id, connection}};
  CARBON_ASSIGN(const Rows rows, context.catalog().database.read(select));
  const database::Row row = rows.empty() ? database::Row{{}, 0, 0, 0, {}} : rows.front();
  CARBON_ASSIGN(json::Value run, json::parse_stored(row[0].optional_text().value_or("null")));
  if (row[3].boolean()) {
    run.as_object()["state"] = "running";
    run.as_object()["ended_at"] = nullptr;
  } else if (run.is_object() && run.at("state") == "running") {
    run.as_object()["state"] = "failed";
    run.as_object()["error"] = row[4].optional_text().value_or("The server that ran it was lost");
  }
  return Status{run, {row[1].integer(), row[2].integer()}};
}

Result<void> set_schedule(const catalog::Context& context, const std::string& connection, const Schedule& request) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const catalog::ForeignPtr found,
                  change.find_foreign({connection}, access::Privilege::connection_manage));
    make_row(change.draft(), found->id);
    json::Object detail = json::write_object(request);
    detail["on"] = json::Object{{"connection", connection}};
    for (const auto& [seconds, sql] :
         {std::pair{request.names_seconds,
                    "UPDATE mirror_databases SET names_seconds = $3, names_due_ms = $4" OF_CONNECTION},
          {request.details_seconds,
           "UPDATE mirror_databases SET details_seconds = $3, details_due_ms = $4" OF_CONNECTION}}) {
      if (!seconds) continue;
      change.draft().write({sql,
                            {context.tenant().id, found->id, *seconds,
                             *seconds > 0 ? std::optional(change.draft().now_ms()) : std::nullopt}});
    }
    change.record({.type = "connection.scheduled", .object_id = found->id_text(), .detail = std::move(detail)});
    return {};
  });
}

Result<std::optional<bool>> advance_schedule(catalog::Draft& draft, ObjectId connection) {
  const database::Row key{draft.tenant(), connection, draft.now_ms()};
  CARBON_ASSIGN(const Rows due, draft.transaction().run({"SELECT details_due_ms FROM mirror_databases" OF_CONNECTION
                                                         " AND (names_due_ms <= $3 OR details_due_ms <= $3)",
                                                         key}));
  if (due.empty()) return std::nullopt;
  const bool with_details = due[0][0].optional_integer().value_or(INT64_MAX) <= draft.now_ms();
  draft.write({"UPDATE mirror_databases SET names_due_ms = $3 + nullif(names_seconds, 0) * 1000" OF_CONNECTION, key});
  if (with_details)
    draft.write({"UPDATE mirror_databases SET details_due_ms = $3 + details_seconds * 1000" OF_CONNECTION, key});
  return with_details;
}

}  // namespace carbon::mirror
