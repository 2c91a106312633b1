#pragma once

#include "api/route_group.h"
#include "ontology/questions.h"

namespace carbon::api {

using Respond = std::function<Answer(const Result<json::Object>& page)>;

/// Asks the ontology, or goes on from the request's `cursor`. The call is parked while the engine works.
Answer answer_question(Call& call, ontology::Compile compile, const json::Fields& request, const Respond& respond);

/// From the page of get_object(): `type`, `object` and `sources`. Fails with not_found.
Result<json::Object> only_object(const json::Object& page);

}  // namespace carbon::api
