#include "engine/lake/rest.h"

#include <thread>

#include "base/clock.h"
#include "base/ids.h"
#include "base/text.h"
#include "engine/session.h"
#include "outbound/http_client.h"

namespace carbon::engine::lake {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_doubt = 30s;

Result<json::Value> answer_of(const outbound::Response& response) {
  if (response.status < 300) return response.body.empty() ? json::Value() : json::parse_stored(response.body);
  CARBON_ASSIGN(const json::Value body, json::parse_stored(response.body));
  const std::string message(body.at_pointer("/error/message").as_string());
  const std::string_view type = body.at_pointer("/error/type").as_string();
  if (type == "CommitFailedException") return commit_failed("{}", message);
  if (type == "AlreadyExistsException") return already_exists("{}", message);
  if (response.status == 500) return outcome_unknown("{}", message);
  return Failure({response.status == 409 ? ErrorKind::bad_request : kind_of_status(response.status), message});
}

outbound::Request request_to(const sql::SessionSetup& setup, std::string method, std::string url, std::string body) {
  // No timeout: the server ends a statement that takes too long.
  return {.method = std::move(method),
          .url = std::move(url),
          .headers = {"Authorization: Bearer " + setup.token, "Content-Type: application/json",
                      "Expect:", "X-Iceberg-Access-Delegation: vended-credentials"},
          .body = std::move(body),
          .timeout = 0s,
          .refuses = nullptr};
}

}  // namespace

std::string Rest::url_of(std::string_view path) const {
  return concat(setup_.catalog_url, "/v1/", setup_.warehouse, path);
}

Result<json::Value> Rest::read(const std::string& url, std::string body) const {
  const char* method = body.empty() ? "GET" : "POST";
  Result<json::Value> answer = outbound::send(request_to(setup_, method, url, std::move(body))).and_then(answer_of);
  if (failed_with(answer, ErrorKind::outcome_unknown)) answer.error().kind = ErrorKind::unavailable;
  return answer;
}

Result<json::Value> Rest::change(std::string method, const std::string& url, std::string body, Answer answer) const {
  outbound::Request request = request_to(setup_, std::move(method), url, std::move(body));
  request.headers.push_back("Idempotency-Key: " + Uuid::random().text());
  if (answer == Answer::ignored) request.on_body = [](std::string_view) { return true; };
  const auto send = [&] -> Result<json::Value> {
    const Result<outbound::Response> response = outbound::send(request);
    if (!response) return outcome_unknown("{}", response.error().message);
    return answer_of(*response);
  };
  Result<json::Value> outcome = send();
  if (!failed_with(outcome, ErrorKind::outcome_unknown)) return outcome;
  const Instant deadline = this_instant() + longest_doubt;
  for (std::chrono::milliseconds pause = 50ms; this_instant() < deadline;
       pause = std::min<decltype(pause)>(2 * pause, 1s)) {
    std::this_thread::sleep_for(pause);
    Result<json::Value> again = send();
    if (again || failed_with(again, ErrorKind::commit_failed)) return again;
    if (!failed_with(again, ErrorKind::outcome_unknown) && !failed_with(again, ErrorKind::unavailable))
      return outcome_unknown("{}", again.error().message);
  }
  return outcome;
}

}  // namespace carbon::engine::lake
