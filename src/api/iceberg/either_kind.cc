#include "api/iceberg/either_kind.h"

#include "api/iceberg/answers.h"
#include "api/iceberg/requests.h"
#include "base/text.h"
#include "tables/authority.h"
#include "tables/lifecycle.h"
#include "tables/namespaces.h"
#include "tables/register.h"

namespace carbon::api::iceberg_rest {

using catalog::Kind;
using catalog::TableName;

Endpoint list_of(Kind kind) {
  return [kind](Call& call) -> Answer {
    CARBON_ASSIGN(const catalog::Path space, namespace_in_path(call));
    CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
    CARBON_ASSIGN(const auto page, catalog::list_tables(call.context, kind, space, request));
    json::Array names;
    for (const std::string& name : page.items) names.emplace_back(TableName{space, name}.to_json());
    return listing_answer("identifiers", std::move(names), page.next());
  };
}

Endpoint load_of(Kind kind) {
  return [kind](Call& call) -> Answer {
    CARBON_ASSIGN(const TableName name, name_in_path(call, kind));
    CARBON_ASSIGN(const auto snapshots, call.query("snapshots"));
    const bool refs = kind == Kind::table && snapshots && equal_ignoring_case(*snapshots, "refs");
    if (snapshots && !refs && !equal_ignoring_case(*snapshots, "all")) {
      return bad_request("The parameter snapshots must be all or refs, not \"{}\"", *snapshots);
    }
    return metadata_answer(call, catalog::load(call.context, kind, name, key_wanted(call)),
                           refs ? Form::refs_only : Form::full);
  };
}

Endpoint exists_of(Kind kind) {
  return [kind](Call& call) -> Answer {
    CARBON_ASSIGN(const TableName name, name_in_path(call, kind));
    CARBON_TRY(catalog::look_upstream(call.context, kind, name));
    CARBON_ASSIGN(const catalog::View view, call.context.view());
    CARBON_TRY(view.find_table(kind, name, std::nullopt));
    return http::empty_response();
  };
}

Endpoint register_of(Kind kind) {
  return [kind](Call& call) -> Answer {
    CARBON_ASSIGN(const json::Fields fields, call.fields());
    catalog::Registration request{.kind = kind};
    CARBON_ASSIGN(request.name.space, namespace_in_path(call));
    CARBON_ASSIGN(request.name.leaf, fields.required<std::string>("name"));
    CARBON_ASSIGN(request.metadata_file, fields.required<std::string>("metadata-location"));
    CARBON_ASSIGN(request.overwrite, fields.value_or<bool>("overwrite"));
    CARBON_ASSIGN(catalog::Loaded registered, catalog::register_table(call.context, request));
    return metadata_answer(call, catalog::with_key(call.context, std::move(registered), key_wanted(call)), Form::full);
  };
}

Endpoint rename_of(Kind kind) {
  return [kind](Call& call) -> Answer {
    CARBON_ASSIGN(const json::Fields fields, call.fields());
    CARBON_ASSIGN(const TableName from, identifier_in(fields, "source"));
    CARBON_ASSIGN(const TableName to, identifier_in(fields, "destination"));
    return no_content(catalog::rename_table(call.context, kind, from, to));
  };
}

Endpoint drop_of(Kind kind) {
  return [kind](Call& call) -> Answer {
    CARBON_ASSIGN(const TableName name, name_in_path(call, kind));
    CARBON_ASSIGN(const auto asked, call.query("purgeRequested"));
    const std::optional<bool> purge = parse_boolean(asked.value_or("false"));
    if (!purge) return bad_request("The parameter purgeRequested must be true or false, not \"{}\"", *asked);
    return no_content(catalog::drop_table(call.context, kind, name, catalog::Purge{*purge && kind == Kind::table}));
  };
}

}  // namespace carbon::api::iceberg_rest
