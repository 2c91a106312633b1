#include "cli/jobs.h"

#include "cli/interruption.h"

namespace carbon::cli {
namespace {

std::string progress_text(const json::Value& job) {
  const json::Value& progress = job.at("progress");
  if (progress.as_object().contains("doing")) return text_at(progress, "doing");
  if (progress.as_object().contains("phase"))
    return fmt::format("Reading {}: {} of {}", text_at(progress, "phase"), text_at(progress, "done"),
                       text_at(progress, "total"));
  if (job.at("kind") == "mirror") return "Reading names";
  return fmt::format("The {} job {} is {}", text_at(job, "kind"), text_at(job, "id"), text_at(job, "state"));
}

}  // namespace

Result<json::Value> await_job(const Client& client, const std::string& path, OnInterrupt on_interrupt) {
  std::optional<Interruption> interruption;
  if (on_interrupt == OnInterrupt::cancel) interruption.emplace();
  for (const char* wait = "0s";; wait = "1s") {
    Result<json::Value> job = client.call("GET", concat(path, "?wait_timeout=", wait));
    const bool goes_on = job && job->at("ended_at").is_null();
    show_progress(goes_on ? progress_text(*job) : "");
    if (!goes_on) return job;
    if (interruption && interruption->has_come()) CARBON_TRY(client.call("POST", path + "/cancel"));
  }
}

}  // namespace carbon::cli
