#include "engine/lake/catalog_client.h"

#include <algorithm>
#include <ranges>

#include "base/codec.h"
#include "base/encoding.h"
#include "base/text.h"
#include "iceberg/commit_request.h"
#include "iceberg/table_metadata_json.h"
#include "tenancy/coordinates.h"

namespace carbon::engine::lake {
namespace {

std::span<const std::string> namespace_of(const Name& name) { return {name.begin(), name.end() - 1}; }

std::string encoded(std::span<const std::string> space) { return percent_encode(join(space, "\x1F")); }
std::string path_of_namespace(std::span<const std::string> space) { return "/namespaces/" + encoded(space); }
const char* path_of(catalog::Kind kind) { return kind == catalog::Kind::view ? "/views" : "/tables"; }

std::string path_of_table(const Name& name, catalog::Kind kind = catalog::Kind::table) {
  return concat(path_of_namespace(namespace_of(name)), path_of(kind), "/", percent_encode(name.back()));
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
  if (const json::Value* names = version.at("summary").as_object().if_contains(query_columns_key)) {
    const auto list = json::parse_stored(names->as_string()).and_then([](const json::Value& value) {
      return json::read<Name>(value);
    });
    if (list && list->size() == view.columns.size()) view.query_columns = *list;
  }
  view.uuid = metadata.at("view-uuid").as_string();
  if (const auto comment = metadata.try_at_pointer("/properties/comment")) view.comment = comment->as_string();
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
  Table table{name,
              {known, &known->metadata},
              std::make_shared<TableFiles>(storage_, known->metadata.location, loaded.at("config").as_object()),
              known->version.substr(0, known->version.find('-'))};
  table.id = tenancy::parse_table_id(loaded.at("config").at("carbon.table-id").as_string()).value();
  if (const json::Value* screening = loaded.as_object().if_contains("screening")) {
    CARBON_ASSIGN(table.screening, screening_in(*screening));
  }
  return table;
}

Result<void> Table::check_unrestricted(std::string_view deed) const {
  if (!screening) return {};
  return forbidden("You may not {} {}: you are restricted there by {}", deed, join(name, "."), screening->policies);
}

Result<std::shared_ptr<const Screening>> CatalogClient::screening_in(const json::Value& given) {
  Screening screening{access::Restriction::in(given.at("restriction").as_string()),
                      std::string(given.at("policies").as_string()),
                      from_hex(given.at("hash_key").as_string()).value()};
  for (const json::Value& loaded : given.at("mappings").as_array()) {
    CARBON_ASSIGN(Table mapping, table_in({"", "a mapping table"}, loaded, nullptr));
    screening.mappings.emplace(mapping.id, std::move(mapping));
  }
  return std::make_shared<const Screening>(std::move(screening));
}

Result<void> CatalogClient::report(const std::vector<access::ColumnsRead>& reads) const {
  return rest_.read(rest_.setup().engine_url + "/reads", json::serialize(json::write(reads)))
      .transform([](const auto&) {});
}

Result<void> CatalogClient::report(const std::vector<access::Derivation>& derivations) const {
  return rest_.read(rest_.setup().engine_url + "/derivations", json::serialize(json::write(derivations)))
      .transform([](const auto&) {});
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

Result<catalog::Match> CatalogClient::match(const catalog::MatchRequest& request) const {
  CARBON_ASSIGN(const json::Value answer,
                rest_.read(rest_.setup().engine_url + "/match", json::serialize(json::write(request))));
  return json::read_stored<catalog::Match>(answer);
}

Result<void> CatalogClient::commit(const std::map<Name, iceberg::TableCommit>& commits) const {
  if (commits.size() == 1)
    return change("POST", path_of_table(commits.begin()->first), iceberg::serialize(commits.begin()->second));
  std::vector<std::string> changes;
  changes.reserve(commits.size());
  for (const auto& [name, commit] : commits)
    changes.push_back(
        concat(R"({"identifier":)", json::serialize(identifier_of(name)), ",", iceberg::serialize(commit).substr(1)));
  return change("POST", "/transactions/commit", concat(R"({"table-changes":[)", join(changes, ","), "]}"));
}

Result<void> CatalogClient::create_view(const Name& space, const iceberg::CreateView& request) const {
  return change("POST", path_of_namespace(space) + "/views", iceberg::serialize(request));
}

Result<void> CatalogClient::replace_view(const Name& name, const View& old, const iceberg::CreateView& request) const {
  return change("POST", path_of_table(name, catalog::Kind::view), iceberg::serialize_replacement(request, old.uuid));
}

Result<void> CatalogClient::rename(catalog::Kind kind, const Name& from, const Name& to) const {
  return change("POST", concat(path_of(kind), "/rename"),
                json::serialize(json::Object{{"source", identifier_of(from)}, {"destination", identifier_of(to)}}));
}

Result<void> CatalogClient::drop(catalog::Kind kind, const Name& name) const {
  return change("DELETE", path_of_table(name, kind));
}

Result<void> CatalogClient::find_namespace(const Name& space) const {
  return rest_.read(rest_.url_of(path_of_namespace(space))).transform([](const auto&) {});
}

Result<void> CatalogClient::create_namespace(const Name& space) const {
  return change("POST", "/namespaces", json::serialize(json::Object{{"namespace", json::to_array(space)}}));
}

Result<void> CatalogClient::drop_namespace(const Name& space) const {
  return change("DELETE", path_of_namespace(space));
}

Result<std::vector<std::string>> CatalogClient::names_in(const Name& space, catalog::Kind kind) const {
  CARBON_ASSIGN(const json::Value listing, rest_.read(rest_.url_of(path_of_namespace(space) + path_of(kind))));
  std::vector<std::string> names;
  for (const json::Value& found : listing.at("identifiers").as_array())
    names.emplace_back(found.at("name").as_string());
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
