#include "engine/lake/catalog_client.h"

#include <algorithm>
#include <ranges>

#include "base/encoding.h"
#include "base/text.h"
#include "iceberg/commit_request.h"
#include "iceberg/table_metadata_json.h"

namespace carbon::engine::lake {
namespace {

std::span<const std::string> namespace_of(const Name& name) { return {name.begin(), name.end() - 1}; }

std::string encoded(std::span<const std::string> space) { return percent_encode(join(space, "\x1F")); }
std::string path_of_namespace(std::span<const std::string> space) { return "/namespaces/" + encoded(space); }
std::string path_of_table(const Name& name) {
  return concat(path_of_namespace(namespace_of(name)), "/tables/", percent_encode(name.back()));
}

json::Object identifier_of(const Name& name) {
  return {{"namespace", json::to_array(namespace_of(name))}, {"name", name.back()}};
}

const json::Value& item_with(const json::Value& array, std::string_view key, const auto& matches) {
  const auto* found =
      std::ranges::find_if(array.as_array(), [&](const json::Value& item) { return matches(item.at(key)); });
  if (found == array.as_array().end())
    throw std::out_of_range(concat("A view lacks the ", key, " that it should have"));
  return *found;
}

View view_in(const Name& name, const json::Value& metadata) {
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
  if (view.space.empty()) view.space.assign_range(namespace_of(name));
  for (const json::Value& field : schema.at("fields").as_array())
    view.columns.emplace_back(field.at("name").as_string());
  return view;
}

}  // namespace

Result<Table> CatalogClient::table_in(const Name& name, const json::Value& loaded,
                                      std::shared_ptr<const Parsed> known) {
  if (const json::Value& metadata = loaded.at("metadata"); !metadata.is_null()) {
    CARBON_ASSIGN(iceberg::TableMetadata parsed, iceberg::parse_table_metadata(metadata));
    const json::Value* version = loaded.as_object().if_contains("version");
    known = std::make_shared<const Parsed>(version != nullptr ? version->as_string().c_str() : "", std::move(parsed));
    parsed_.put(path_of_table(name), known, 2 * json::serialize(metadata).size());
  }
  return Table{name,
               {known, &known->metadata},
               std::make_shared<TableFiles>(storage_, known->metadata.location, loaded.at("config").as_object())};
}

Result<Objects> CatalogClient::resolve(const Wanted& wanted) {
  json::Array names;
  std::vector<std::shared_ptr<const Parsed>> known;
  for (const auto& [name, history] : wanted) {
    json::Object asked = identifier_of(name);
    asked["history"] = history == History::yes;
    if (const auto& parsed = known.emplace_back(parsed_.find(path_of_table(name)))) asked["known"] = parsed->version;
    names.emplace_back(std::move(asked));
  }
  CARBON_ASSIGN(const json::Value answer,
                rest_.read(rest_.setup().resolve_url, json::serialize(json::Object{{"names", names}})));
  Objects objects;
  for (const auto& [name, loaded, parsed] :
       std::views::zip(std::views::keys(wanted), answer.at("objects").as_array(), known)) {
    Object& object = objects[name];
    if (loaded.is_null()) continue;
    if (loaded.at("kind") == "view") {
      object = view_in(name, loaded.at("metadata"));
    } else {
      CARBON_ASSIGN(object, table_in(name, loaded, parsed));
    }
  }
  return objects;
}

Result<void> CatalogClient::change(std::string method, std::string_view path, std::string body) const {
  return rest_.change(std::move(method), rest_.url_of(path), std::move(body)).transform([](const auto&) {});
}

Result<Table> CatalogClient::create_table(const Name& space, const iceberg::CreateTable& request) {
  CARBON_ASSIGN(const json::Value created, rest_.change("POST", rest_.url_of(path_of_namespace(space) + "/tables"),
                                                        iceberg::serialize(request), Rest::Answer::wanted));
  Name name = space;
  name.push_back(request.name);
  CARBON_ASSIGN(Table table, table_in(name, created, nullptr));
  table.is_staged = request.staged;
  return table;
}

Result<void> CatalogClient::commit(const Name& table, const iceberg::TableCommit& commit) const {
  return change("POST", path_of_table(table), iceberg::serialize(commit));
}

Result<void> CatalogClient::rename_table(const Name& from, const Name& to) const {
  return change("POST", "/tables/rename",
                json::serialize(json::Object{{"source", identifier_of(from)}, {"destination", identifier_of(to)}}));
}

Result<void> CatalogClient::drop_table(const Name& table) const { return change("DELETE", path_of_table(table)); }

Result<void> CatalogClient::find_namespace(const Name& space) const {
  return rest_.read(rest_.url_of(path_of_namespace(space))).transform([](const auto&) {});
}

Result<void> CatalogClient::create_namespace(const Name& space) const {
  return change("POST", "/namespaces", json::serialize(json::Object{{"namespace", json::to_array(space)}}));
}

Result<void> CatalogClient::drop_namespace(const Name& space) const {
  return change("DELETE", path_of_namespace(space));
}

Result<std::vector<std::string>> CatalogClient::names_in(const Name& space) const {
  std::vector<std::string> names;
  for (const char* kind : {"/tables", "/views"}) {
    CARBON_ASSIGN(const json::Value listing, rest_.read(rest_.url_of(path_of_namespace(space) + kind)));
    for (const json::Value& found : listing.at("identifiers").as_array())
      names.emplace_back(found.at("name").as_string());
  }
  std::ranges::sort(names);
  return names;
}

Result<std::vector<std::string>> CatalogClient::namespaces(const Name& below) const {
  CARBON_ASSIGN(const json::Value listing, rest_.read(rest_.url_of("/namespaces?parent=" + encoded(below))));
  std::vector<std::string> names;
  for (const json::Value& found : listing.at("namespaces").as_array()) {
    const Name space = json::strings_in(found);
    names.push_back(join(space, "."));
    CARBON_ASSIGN(const std::vector<std::string> inner, namespaces(space));
    names.append_range(inner);
  }
  return names;
}

}  // namespace carbon::engine::lake
