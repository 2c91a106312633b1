#include "api/admin/routes.h"
#include "api/questions.h"
#include "mirror/store.h"
#include "ontology/definitions.h"
#include "ontology/describe.h"
#include "ontology/propose.h"

namespace carbon::api::admin {
namespace {
namespace ontology_handlers {

catalog::ForeignOutlines mirror_of(const Call& call) { return mirror::outlines_in(call.service.catalog.database); }

Answer export_model(Call& call) { return json_answer(ontology::export_model(call.context, mirror_of(call))); }

Answer apply(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  return json_answer(ontology::apply_model(call.context, fields));
}

Result<ontology::Mirrored> read_mirror(const catalog::Context& context, ObjectId table) {
  CARBON_ASSIGN(const auto transaction, context.catalog().database.begin(database::Mode::read));
  CARBON_ASSIGN(mirror::Details details,
                mirror::read_details(*transaction, context.tenant().id, table, mirror::Side::origin));
  ontology::Mirrored seen{.keys = std::move(details.keys)};
  for (const mirror::Column& column : details.columns) seen.types[seen.columns.emplace_back(column.name)] = column.type;
  return seen;
}

Answer propose(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"from"}));
  CARBON_ASSIGN(const json::Array* given, fields.required<const json::Array*>("from"));
  std::vector<catalog::ObjectName> objects;
  for (const json::Value& on : *given) {
    const json::Value one = json::Object{{"on", on}};
    CARBON_ASSIGN(objects.emplace_back(), json::Fields::of(one, "an item of from").and_then(object_in));
  }
  CARBON_ASSIGN(const std::string yaml,
                ontology::propose(call.context, objects, std::bind_front(read_mirror, std::cref(call.context))));
  return http::json_response(json::Object{{"yaml", yaml}});
}

Answer types(Call& call) {
  CARBON_ASSIGN(const auto words, call.query("q"));
  CARBON_ASSIGN(const json::Array found, ontology::find_types(call.context, words.value_or(""), mirror_of(call)));
  return http::json_response(json::Object{{"types", found}});
}

Answer type(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("type"));
  return json_answer(ontology::describe_type(call.context, name, mirror_of(call)));
}

Answer query(ontology::Compile compile, Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  return answer_question(call, compile, fields, json_answer);
}

Answer object(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  return answer_question(call, ontology::get_object, fields,
                         [](const Result<json::Object>& page) { return json_answer(page.and_then(only_object)); });
}

}  // namespace ontology_handlers
}  // namespace

void add_ontology_routes(const RouteGroup& tenant) {
  using namespace ontology_handlers;
  tenant.add({"GET", "/ontology/model", "ontology.export", export_model});
  tenant.add({"PUT", "/ontology/model", "ontology.apply", apply}, Route::Mode::foreign);
  tenant.add({"POST", "/ontology/propose", "ontology.propose", propose}, Route::Mode::query);
  RouteGroup open = tenant;
  open.admits_agents = true;
  open.add({"GET", "/ontology/types", "ontology.types", types});
  open.add({"GET", "/ontology/types/{type}", "ontology.describe", type});
  open.add({"POST", "/ontology/object", "ontology.get", object}, Route::Mode::query);
  open.add({"POST", "/ontology/objects", "ontology.find", std::bind_front(query, ontology::find_objects)},
           Route::Mode::query);
  open.add({"POST", "/ontology/aggregate", "ontology.aggregate", std::bind_front(query, ontology::aggregate)},
           Route::Mode::query);
}

}  // namespace carbon::api::admin
