#include "api/iceberg/requests.h"
#include "api/iceberg/routes.h"
#include "base/text.h"
#include "iceberg/json_writer.h"
#include "planning/planner.h"

namespace carbon::api::iceberg_rest {
namespace {
namespace plan_handlers {

using planning::Plan;
using planning::State;

constexpr catalog::Kind kind = catalog::Kind::table;

/// A plan task stands for one page. That of the first also gives the tasks of all the others.
void write_plan_tasks(iceberg::JsonWriter& out, const Plan& plan, std::int64_t first, std::int64_t end) {
  out.key("plan-tasks");
  out.begin_array();
  for (std::int64_t page = first; page < end; ++page) out.quoted(fmt::format("{}.{}", plan.id.hex(), page));
  out.end_array();
}

void write_page(iceberg::JsonWriter& out, const Plan& plan, std::int64_t page) {
  if (plan.state == State::submitted) return write_plan_tasks(out, plan, page, page + 1);
  out.raw(plan.tasks);
  if (page == 0 && plan.pages > 1) write_plan_tasks(out, plan, 1, plan.pages);
}

http::Response object_response(const Plan& plan, const auto& write_fields) {
  iceberg::JsonWriter out(plan.tasks.size() + 128);
  out.begin_object();
  write_fields(out);
  out.end_object();
  return http::json_response(std::move(out).take());
}

Answer status_answer(const Call& call, const Plan& plan) {
  const bool is_first = call.request.method == "POST";
  if (plan.state == State::failed) {
    if (is_first && plan.fault->kind == ErrorKind::unavailable) return Failure(*plan.fault);
    CARBON_ASSIGN(json::Value body, json::parse_stored(http::error_response(*plan.fault).body));
    body.as_object()["status"] = "failed";
    return http::json_response(body.as_object());
  }
  // PyIceberg cannot poll, but it fetches plan tasks for as long as it is given more.
  const State shown = plan.state == State::submitted && is_first && is_pyiceberg(call) ? State::completed : plan.state;
  return object_response(plan, [&](iceberg::JsonWriter& out) {
    out.field("status", planning::state_names[shown]);
    if (is_first) out.field("plan-id", plan.id.hex());
    if (shown == State::completed) write_page(out, plan, 0);
  });
}

Answer submit(Call& call) {
  planning::Planner& planner = call.service.planner;
  CARBON_ASSIGN(const catalog::TableName name, name_in_path(call, kind));
  CARBON_ASSIGN(const json::Value* body, call.body());
  CARBON_ASSIGN(const auto job, planner.submit(call.context, name, *body, planning::Client{is_pyiceberg(call)}));
  call.pause = {.start = [&planner, job](auto resume) { planner.await(*job, std::move(resume)); },
                .answer = [&planner, job](Call& later) -> Answer {
                  CARBON_ASSIGN(const Plan plan, planner.report(*job));
                  return status_answer(later, plan);
                }};
  return http::busy_response();
}

/// Answers from the plan, after a short wait if that has not ended.
Answer answer_from(Call& call, const std::string& id, std::int64_t page,
                   const std::function<Answer(const Call&, const Result<Plan>&)>& answer) {
  planning::Planner& planner = call.service.planner;
  CARBON_ASSIGN(const catalog::TableName name, name_in_path(call, kind));
  const Result<Plan> plan = planner.find(call.context, name, id, page);
  if (plan && plan->state == State::submitted) {
    call.pause = {
        .start = [&planner, awaited = plan->id](auto resume) { planner.await(awaited, std::move(resume)); },
        .answer = [=, &planner](Call& later) { return answer(later, planner.find(later.context, name, id, page)); }};
  }
  return answer(call, plan);
}

Answer poll(Call& call) {
  CARBON_ASSIGN(const std::string id, call.parameter("plan-id"));
  return answer_from(call, id, 0, [](const Call& asked, const Result<Plan>& plan) {
    return plan.and_then([&](const Plan& found) { return status_answer(asked, found); });
  });
}

Answer fetch_tasks(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(const std::string task, fields.required<std::string>("plan-task"));
  const std::vector<std::string_view> parts = split(task, '.');
  const std::int64_t page = parts.size() == 2 ? parse_integer(parts[1]).value_or(-1) : -1;
  return answer_from(call, std::string(parts[0]), page, [task, page](const Call&, const Result<Plan>& plan) -> Answer {
    if (!plan && plan.error().kind != ErrorKind::no_such_plan) return Failure(plan.error());
    if (plan && plan->state == State::failed) return Failure(*plan->fault);
    if (!plan || (plan->tasks.empty() && (plan->state != State::submitted || page != 0))) {
      return no_such_plan_task("There is no plan task {}: its plan has expired, was cancelled, or is not yours", task);
    }
    return object_response(*plan, [&](iceberg::JsonWriter& out) { write_page(out, *plan, page); });
  });
}

Answer cancel(Call& call) {
  CARBON_ASSIGN(const catalog::TableName name, name_in_path(call, kind));
  CARBON_ASSIGN(const std::string id, call.parameter("plan-id"));
  return no_content(call.service.planner.cancel(call.context, name, id));
}

}  // namespace plan_handlers
}  // namespace

void add_plan_routes(const RouteGroup& group) {
  using namespace plan_handlers;
  const std::string table = "/namespaces/{namespace}/tables/{table}";
  group.add({"POST", table + "/plan", "table.plan", submit}, Route::Mode::query);
  group.add({"GET", table + "/plan/{plan-id}", "plan.poll", poll});
  group.add({"DELETE", table + "/plan/{plan-id}", "plan.cancel", cancel});
  group.add({"POST", table + "/tasks", "plan.tasks", fetch_tasks}, Route::Mode::query);
}

}  // namespace carbon::api::iceberg_rest
