#include "engine/duckdb/catalog_client.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/text.h"
#include "outbound/http_client.h"

namespace carbon::engine::duck {
namespace {

std::string encoded(std::span<const std::string> space) { return percent_encode(join(space, "\x1F")); }

const json::Value& item_with(const json::Value& array, std::string_view key, const auto& matches) {
  const auto* found =
      std::ranges::find_if(array.as_array(), [&](const json::Value& item) { return matches(item.at(key)); });
  if (found == array.as_array().end())
    throw std::out_of_range(concat("A view lacks the ", key, " that it should have"));
  return *found;
}

}  // namespace

Result<json::Value> CatalogClient::get(const std::string& path) const {
  CARBON_ASSIGN(const outbound::Response response,
                outbound::send({.url = concat(setup_.catalog_url, "/v1/", setup_.warehouse, path),
                                .headers = {"Authorization: Bearer " + setup_.token},
                                .refuses = nullptr}));
  CARBON_ASSIGN(json::Value body, json::parse_stored(response.body));
  if (response.status == 200) return body;
  const std::string_view message = body.at_pointer("/error/message").as_string();
  if (response.status == 404) return not_found("{}", message);
  return response.status < 500 ? bad_request("{}", message) : unavailable("{}", message);
}

Result<std::optional<View>> CatalogClient::find_view(const Name& name) const {
  const std::span space(name.begin(), name.end() - 1);
  const Result<json::Value> loaded =
      get(concat("/namespaces/", encoded(space), "/views/", percent_encode(name.back())));
  if (failed_with(loaded, ErrorKind::not_found)) return std::nullopt;
  if (!loaded) return Failure(loaded.error());
  const json::Value& metadata = loaded->at("metadata");
  const json::Value& version = item_with(metadata.at("versions"), "version-id", [&](const json::Value& id) {
    return id == metadata.at("current-version-id");
  });
  const json::Value& schema = item_with(metadata.at("schemas"), "schema-id",
                                        [&](const json::Value& id) { return id == version.at("schema-id"); });
  // The catalog gives an engine only the views that have its dialect.
  const json::Value& text = item_with(version.at("representations"), "dialect", [](const json::Value& dialect) {
    return equal_ignoring_case(dialect.as_string(), "duckdb");
  });
  View view{std::string(text.at("sql").as_string()), json::strings_in(version.at("default-namespace"))};
  if (view.space.empty()) view.space.assign_range(space);
  for (const json::Value& field : schema.at("fields").as_array())
    view.columns.emplace_back(field.at("name").as_string());
  return view;
}

Result<bool> CatalogClient::has_namespace(const Name& space) const {
  const Result<json::Value> found = get("/namespaces/" + encoded(space));
  if (!found && found.error().kind == ErrorKind::unavailable) return Failure(found.error());
  return found.has_value();
}

Result<std::vector<std::string>> CatalogClient::names_in(const Name& space) const {
  std::vector<std::string> names;
  for (const char* kind : {"/tables", "/views"}) {
    CARBON_ASSIGN(const json::Value listing, get(concat("/namespaces/", encoded(space), kind)));
    for (const json::Value& found : listing.at("identifiers").as_array())
      names.emplace_back(found.at("name").as_string());
  }
  std::ranges::sort(names);
  return names;
}

Result<std::vector<std::string>> CatalogClient::namespaces(const Name& below) const {
  CARBON_ASSIGN(const json::Value listing, get("/namespaces?parent=" + encoded(below)));
  std::vector<std::string> names;
  for (const json::Value& found : listing.at("namespaces").as_array()) {
    const Name space = json::strings_in(found);
    names.push_back(join(space, "."));
    CARBON_ASSIGN(const std::vector<std::string> inner, namespaces(space));
    names.append_range(inner);
  }
  return names;
}

}  // namespace carbon::engine::duck
