#include "cli/sql/statements.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "cli/interruption.h"

namespace carbon::cli {
namespace {

std::string doing(const json::Value& answer) {
  const json::Value* progress = answer.as_object().if_contains("progress");
  if (progress == nullptr) return concat(text_at(answer, "status/state"), " on ", text_at(answer, "engine"));
  return concat(text_at(*progress, "doing"), " ",
                progress_bar(progress->at("done_bytes").as_int64(), progress->at("total_bytes").as_int64()));
}

Result<json::Value> await_end(const Client& client, const json::Object& request, std::string_view route) {
  const Interruption interruption;
  const Instant start = this_instant();
  CARBON_ASSIGN(json::Value answer, client.call("POST", client.in_tenant(route), request));
  const std::string id = text_at(answer, "statement_id");
  const std::string path = statement_path(client, id);
  while (true) {
    if (interruption.has_come()) CARBON_TRY(client.call("POST", path + "/cancel"));
    if (!answer.at("ended_at").is_null()) return answer;
    show_progress(fmt::format("{}, {} s", doing(answer),
                              std::chrono::floor<std::chrono::seconds>(this_instant() - start).count()));
    Result<json::Value> next = client.call("GET", path + "?wait_timeout=1s");
    if (!next) return unavailable("{}\nTo learn what became of it: carbon statement show {}", next.error().message, id);
    answer = *std::move(next);
  }
}

}  // namespace

std::string statement_path(const Client& client, std::string_view id) {
  return client.in_tenant("/sql/statements/" + percent_encode(id));
}

Result<json::Value> run_statement(const Client& client, json::Object request, std::string_view route) {
  request["wait_timeout"] = "1s";
  Result<json::Value> answer = await_end(client, request, route);
  show_progress("");
  if (!answer || text_at(*answer, "status/state") == "SUCCEEDED") return answer;
  return unprocessable("{}", text_at(*answer, "status/error/message"));
}

void print_remarks(const json::Value& answer) {
  if (answer.try_at_pointer("/status/warning")) {
    fmt::print(stderr, "The write has landed, but: {}\n", printable(text_at(answer, "status/warning/message")));
  }
  if (const auto notes = answer.try_at_pointer("/manifest/notes")) {
    for (const json::Value& note : notes->as_array()) fmt::print(stderr, "Note: {}\n", printable(note.as_string()));
  }
}

}  // namespace carbon::cli
