#include "cli/jobs.h"

#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {

namespace job_commands {

std::string jobs_path(const Session& session) {
  return session.arguments.has("--platform") ? "/api/v1/jobs" : session.client.in_tenant("/jobs");
}

std::string job_path(const Session& session) {
  return concat(jobs_path(session), "/", percent_encode(session.arguments.get("ID")));
}

Result<void> list(const Session& session) {
  std::string path = jobs_path(session) + "?limit=1000";
  for (const std::string filter : {"kind", "state"}) {
    if (const auto value = session.arguments.find("--" + filter))
      path += concat("&", filter, "=", percent_encode(*value));
  }
  if (const auto typed = session.arguments.find("--table")) {
    CARBON_ASSIGN(const json::Value table, find_table(session.client, *typed));
    path += "&table=" + text_at(table, "id");
  }
  const Column on("ON", [](const json::Value& job) {
    return job.at("on").as_object().empty() ? text_at(job, "key") : object_text(job.at("on"));
  });
  return session.output.table(session.client.list(path, "jobs"), {"id", "kind", on, "state", "created_at", "error"});
}

Result<void> show(const Session& session) {
  return session.output.record(session.client.call("GET", job_path(session)));
}

Result<void> wait(const Session& session) {
  CARBON_ASSIGN(const json::Value job, await_job(session.client, job_path(session)));
  CARBON_TRY(session.output.record(job));
  if (job.at("state") == "succeeded") return {};
  return unprocessable("The job ended as {}. {}", text_at(job, "state"), text_at(job, "error"));
}

Result<void> cancel(const Session& session) {
  CARBON_TRY(session.client.call("POST", job_path(session) + "/cancel"));
  CARBON_ASSIGN(const json::Value job, session.client.call("GET", job_path(session)));
  return session.output.done(job, "The job has ended: " + text_at(job, "state"));
}

}  // namespace job_commands

}  // namespace

Noun job_noun() {
  using namespace job_commands;
  const Parameter id = required("ID", "The job's id");
  const Parameter platform = toggle("--platform", "The server's own jobs, such as cutovers, instead of a tenant's");
  return {"job",
          "List, wait for and cancel background work",
          {client_command("list", "List jobs, the newest first",
                          {{"--kind", "Only upkeep, checks, projection, webhook, mirror, purge or cutover"},
                           {"--state", "Only pending, running, succeeded, failed, canceled or interrupted"},
                           {"--table", "Only those on this table"},
                           platform},
                          list),
           client_command("show", "Show a job, and how far it is", {id, platform}, show),
           client_command("wait", "Wait until a job has ended; it fails unless the job has succeeded", {id, platform},
                          wait),
           client_command("cancel", "End a job that is waiting or running", {id, platform}, cancel)}};
}

}  // namespace carbon::cli
