#include "api/questions.h"

#include <ranges>

#include "ontology/answers.h"

namespace carbon::api {
namespace {

Answer wait_for_answer(Call& call, Result<ontology::Asked> sent, const Respond& respond) {
  if (!sent) return respond(Failure(sent.error()));
  const Service& service = call.service;
  const auto asked = std::make_shared<const ontology::Asked>(*std::move(sent));
  const auto answer = [&service, asked, respond](Call& later) {
    auto page = first_page(later.context, service.statements, *service.proofs, *asked, service.ontology);
    if (!page) return respond(Failure(page.error()));
    if (*page) return respond(**std::move(page));
    return wait_for_answer(later, ask_with_all_checks(later.context, service.statements, asked->question), respond);
  };
  call.pause = {[&service, asked](const auto& resume) {
                  service.statements.await(asked->statement, std::chrono::seconds(service.ontology.ontology_seconds),
                                           resume);
                },
                answer};
  return http::busy_response();
}

}  // namespace

Answer answer_question(Call& call, ontology::Compile compile, const json::Fields& request, const Respond& respond) {
  if (compile != ontology::get_object && request.find("cursor") != nullptr) {
    return respond(request.required<std::string>("cursor").and_then(
        [&](const std::string& cursor) { return ontology::next_page(call.context, cursor); }));
  }
  const Service& service = call.service;
  return wait_for_answer(
      call, ontology::ask(call.context, service.statements, *service.proofs, compile, request, service.ontology),
      respond);
}

Result<json::Object> only_object(const json::Object& page) {
  const std::string_view type = page.at("type").as_string();
  const json::Array& rows = page.at("rows").as_array();
  if (rows.empty()) return not_found("There is no {} with that key", type);
  if (rows.size() > 1 || page.at("truncated").as_bool())
    return unprocessable("Several objects of {} have that key; find them with a condition on it", type);
  json::Object object;
  for (const auto& [name, value] : std::views::zip(page.at("columns").as_array(), rows[0].as_array()))
    object[name.as_string()] = value;
  return json::Object{
      {"type", type}, {"object", object}, {"sources", page.at("sources")}, {"operation_id", page.at("operation_id")}};
}

}  // namespace carbon::api
