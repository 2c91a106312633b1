#include "api/admin/openapi.h"

#include "api/admin/routes.h"
#include "api/iceberg/routes.h"
#include "base/text.h"

namespace carbon::api::admin {
namespace {

constexpr auto placeholders = std::to_array<About::Note>({
    {"tenant", "A tenant's name, id, prefix or warehouse name"},
    {"name", "A name; for a principal, also its client id"},
    {"member", "The member's name"},
    {"id", "A UUID, or a table's ds_ id"},
    {"policy", "Its id or name"},
});

json::Array parameters_of(const Endpoint& endpoint, json::Schemas& schemas) {
  json::Array all;
  const auto add = [&](std::string_view name, bool is_in_path, json::Object schema) {
    all.emplace_back(json::Object{{"name", name},
                                  {"in", is_in_path ? "path" : "query"},
                                  {"required", is_in_path},
                                  {"schema", std::move(schema)}});
    return &all.back().as_object();
  };
  for (const std::string_view step : split(endpoint.operation.path, '/')) {
    if (!step.starts_with('{')) continue;
    const std::string_view name = step.substr(1, step.size() - 2);
    json::Object* added = add(name, true, json::detail::typed(name == "chunk" ? "integer" : "string"));
    const auto* note = std::ranges::find(placeholders, name, &About::Note::field);
    if (note != placeholders.end()) added->emplace("description", note->text);
  }
  if (endpoint.into == RouteGroup::Into::tenant_in_query)
    add("warehouse", false, json::detail::typed("string"))
        ->emplace("description", "The tenant, for a caller who has several");
  for (const json::Record* record : endpoint.parameters) {
    for (const json::Record::Field& field : record->fields) {
      json::Object schema = record->schema(field, schemas);
      schema.erase("description");
      json::Object* added = add(field.name, false, std::move(schema));
      if (!field.note.empty()) added->emplace("description", field.note);
    }
  }
  if (endpoint.answer_again) {
    json::Object* key = add("Idempotency-Key", false, json::detail::typed("string"));
    key->at("in") = "header";
    key->emplace("description", "For 30 minutes, the same request with the same key is answered and not done again");
  }
  return all;
}

json::Object content_of(std::string_view media_types, const json::Object& schema) {
  json::Object content;
  for (const std::string_view type : split(media_types, ' '))
    content[type] = json::Object{{"schema", type.ends_with("json") ? schema : json::detail::typed("string")}};
  return content;
}

json::Object result_of(const Endpoint& endpoint, json::Schemas& schemas) {
  json::Object schema = endpoint.result(schemas);
  if (endpoint.items == Endpoint::Items::one) return schema;
  json::Object properties{{endpoint.operation.list, std::move(schema)}};
  json::Array required(1, json::Value(endpoint.operation.list));
  if (endpoint.items == Endpoint::Items::page) {
    json::Object next = json::schema_of<Text>(schemas);
    next["description"] = next_note;
    properties["next"] = std::move(next);
    required.emplace_back("next");
  }
  return {{"type", "object"}, {"properties", properties}, {"required", required}, {"additionalProperties", false}};
}

json::Object describe(const Endpoint& endpoint, json::Schemas& schemas) {
  const Operation& operation = endpoint.operation;
  schemas.is_request = true;
  json::Object out{
      {"operationId", operation.id}, {"summary", operation.summary}, {"parameters", parameters_of(endpoint, schemas)}};
  if (!endpoint.into) out["security"] = json::Array();
  if (endpoint.body != nullptr)
    out["requestBody"] =
        json::Object{{"required", true}, {"content", content_of("application/json", endpoint.body(schemas))}};
  if (endpoint.mode == Route::Mode::upload)
    out["requestBody"] = json::Object{
        {"required", true},
        {"content", content_of("application/octet-stream", json::Object{{"type", "string"}, {"format", "binary"}})}};
  schemas.is_request = false;
  json::Object responses;
  if (endpoint.result != nullptr)
    responses["200"] = json::Object{{"description", "Done"},
                                    {"content", content_of(operation.media_types, result_of(endpoint, schemas))}};
  if (operation.empty_status != 0)
    responses[std::to_string(operation.empty_status)] = json::Object{{"description", "Done"}};
  responses["default"] = operation.has_own_errors
                             ? json::Object{{"description", "Its protocol's error, or Carbon's"},
                                            {"content", content_of("application/json", json::detail::typed("object"))}}
                             : json::Object{{"$ref", "#/components/responses/Error"}};
  out["responses"] = std::move(responses);
  return out;
}

}  // namespace

json::Object openapi() {
  json::Schemas schemas;
  json::Object paths;
  for (const Endpoint& endpoint : all_endpoints()) {
    json::Object& item = paths.emplace(endpoint.operation.path, json::Object()).first->value().as_object();
    item[to_lower(endpoint.operation.method)] = describe(endpoint, schemas);
  }
  const json::Object error{{"description", "Refused or failed"},
                           {"content", content_of("application/json", json::schema_of<http::ErrorBody>(schemas))}};
  const json::Object flow{{"tokenUrl", concat(iceberg_rest::base_path, "/v1/oauth/tokens")},
                          {"scopes", json::Object()}};
  const json::Object oauth{{"type", "oauth2"}, {"flows", json::Object{{"clientCredentials", flow}}}};
  return {{"openapi", "3.1.0"},
          {"info",
           json::Object{
               {"title", "Carbon"},
               {"version", "1"},
               {"description",
                "Carbon's own API. Engines use the Iceberg REST API at /api/iceberg, which Apache Iceberg specifies."},
               {"license", json::Object{{"name", "Apache-2.0"}, {"identifier", "Apache-2.0"}}}}},
          {"security", json::Array(1, json::Object{{"oauth", json::Array()}})},
          {"paths", paths},
          {"components", json::Object{{"securitySchemes", json::Object{{"oauth", oauth}}},
                                      {"responses", json::Object{{"Error", error}}},
                                      {"schemas", schemas.named}}}};
}

}  // namespace carbon::api::admin
