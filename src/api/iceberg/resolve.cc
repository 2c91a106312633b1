#include "api/iceberg/resolve.h"

#include <ranges>

#include "api/iceberg/answers.h"
#include "base/codec.h"
#include "base/text.h"
#include "tables/authority.h"
#include "tables/typed_names.h"

namespace carbon::api::iceberg_rest {
namespace {

constexpr std::size_t max_resolved_names = 1000;

Answer match_name(Call& call) {
  CARBON_TRY(check_is_engine(call));
  CARBON_ASSIGN(const json::Value* body, call.body());
  CARBON_ASSIGN(const auto asked, json::read<catalog::MatchRequest>(*body));
  if (asked.name.parts.size() > 1 && !asked.is_namespace)
    CARBON_TRY(
        catalog::look_upstream(call.context, std::nullopt, {asked.name.parent().path(), asked.name.parts.back().text}));
  if (!asked.name.parts.empty() && asked.is_namespace)
    CARBON_TRY(catalog::look_upstream(call.context, asked.name.path()));
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  CARBON_ASSIGN(const catalog::Match found, match(view, asked));
  return http::json_response(json::write_object(found));
}

}  // namespace

Answer resolve_answer(Call& call, const std::function<LoadedTogether(std::span<const catalog::TableName>)>& load) {
  CARBON_ASSIGN(const json::Fields request, call.fields());
  CARBON_ASSIGN(const json::Array* asked, request.required<const json::Array*>("names"));
  if (asked->size() > max_resolved_names)
    return bad_request("A statement can name at most {} tables and views", max_resolved_names);
  std::vector<catalog::TableName> names;
  std::vector<Form> forms;
  std::vector<std::string> known;
  for (const json::Value& each : *asked) {
    CARBON_ASSIGN(const json::Fields fields, json::Fields::of(each, "a name"));
    CARBON_ASSIGN(names.emplace_back().space, fields.required<std::vector<std::string>>("namespace"));
    CARBON_ASSIGN(names.back().leaf, fields.required<std::string>("name"));
    CARBON_ASSIGN(const bool with_history, fields.value_or<bool>("history"));
    forms.push_back(with_history ? Form::full : Form::refs_only);
    CARBON_ASSIGN(known.emplace_back(), fields.value_or<std::string>("known"));
  }
  CARBON_ASSIGN(const auto all, load(names));
  std::vector<std::string> objects;
  for (const auto& [loaded, form, version] : std::views::zip(all, forms, known)) {
    CARBON_ASSIGN(objects.emplace_back(), loaded ? resolved_object(call, *loaded, form, version) : "null");
  }
  return http::json_response(concat(R"({"objects":[)", join(objects, ","), "]}"));
}

void add_resolve_route(http::Router& router, const Service& service) {
  const auto resolve = [](Call& call) -> Answer {
    CARBON_TRY(check_is_engine(call));
    return resolve_answer(call, [&](auto names) { return catalog::load_together(call.context, names); });
  };
  const RouteGroup group{router,   service, "/api/engine/{tenant}", RouteGroup::Into::tenant_in_path, "iceberg",
                         16 * mib, true};
  group.add({"POST", "/resolve", "table.load", resolve}, Route::Mode::query);
  group.add({"POST", "/match", "table.match", match_name}, Route::Mode::query);
}

}  // namespace carbon::api::iceberg_rest
