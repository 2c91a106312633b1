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

Answer ask_question(Call& call, const ontology::Compile& compile, const Respond& respond) {
  const Service& service = call.service;
  return wait_for_answer(
      call, ontology::ask(call.context, service.statements, *service.proofs, compile, service.ontology), respond);
}

Result<OneObject> only_object(const ontology::ObjectPage& page) {
  const std::string& type = page.type.value();
  if (page.rows.empty()) return not_found("There is no {} with that key", type);
  if (page.rows.size() > 1 || page.truncated)
    return unprocessable("Several objects of {} have that key; find them with a condition on it", type);
  json::Object object;
  for (const auto& [name, cell] : std::views::zip(page.columns, page.rows.front())) object[name] = cell.value;
  return OneObject{type, object, page.sources.value(), page.operation_id};
}

}  // namespace carbon::api
