#include "api/iceberg/answers.h"
#include "api/iceberg/either_kind.h"
#include "api/iceberg/requests.h"
#include "api/iceberg/routes.h"
#include "tables/commit.h"
#include "tables/create.h"
#include "tables/inspect.h"
#include "tables/lifecycle.h"

namespace carbon::api::iceberg_rest {
namespace {
namespace table_handlers {

using catalog::TableName;

constexpr catalog::Kind kind = catalog::Kind::table;

Answer create(Call& call) {
  CARBON_ASSIGN(const catalog::Path space, namespace_in_path(call));
  CARBON_ASSIGN(const json::Value* body, call.body());
  CARBON_ASSIGN(const iceberg::CreateTable request, iceberg::parse_create_table(*body));
  CARBON_ASSIGN(catalog::Loaded created, catalog::create_table(call.context, space, request));
  return metadata_answer(call, catalog::with_key(call.context, std::move(created), key_wanted(call)), Form::full);
}

Result<catalog::NamedCommit> read_commit(TableName name, const json::Value& request) {
  CARBON_ASSIGN(iceberg::TableCommit commit, iceberg::parse_table_commit(request));
  const auto text_of = [&](std::string_view key) {
    const json::Value* list = request.as_object().if_contains(key);
    return list != nullptr ? json::canonical(*list) : "";
  };
  return catalog::NamedCommit{std::move(name), std::move(commit), text_of("updates"), text_of("requirements"),
                              &request};
}

Answer commit(Call& call) {
  CARBON_ASSIGN(TableName name, name_in_path(call, kind));
  CARBON_ASSIGN(const json::Value* body, call.body());
  CARBON_ASSIGN(const catalog::NamedCommit request, read_commit(std::move(name), *body));
  return metadata_answer(call, catalog::commit_table(call.context, request), Form::committed);
}

Answer commit_transaction(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(const json::Array* changes, fields.required<const json::Array*>("table-changes"));
  std::vector<catalog::NamedCommit> commits;
  for (const json::Value& change : *changes) {
    CARBON_ASSIGN(const json::Fields one, json::Fields::of(change, "a table change"));
    CARBON_ASSIGN(TableName name, identifier_in(one, "identifier"));
    CARBON_ASSIGN(commits.emplace_back(), read_commit(std::move(name), change));
  }
  return no_content(catalog::commit_transaction(call.context, commits));
}

Answer credentials(Call& call) {
  CARBON_ASSIGN(const TableName name, name_in_path(call, kind));
  CARBON_ASSIGN(const catalog::TableKey vended, catalog::refresh_key(call.context, name));
  return credentials_answer(call, vended);
}

Answer unregister(Call& call) {
  CARBON_ASSIGN(const TableName name, name_in_path(call, kind));
  return metadata_answer(call, catalog::unregister_table(call.context, name), Form::committed);
}

Answer report(Call& call) {
  CARBON_ASSIGN(const TableName name, name_in_path(call, kind));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(const std::string type, fields.required<std::string>("report-type"));
  if (type != "scan-report" && type != "commit-report") {
    return bad_request("The report-type must be scan-report or commit-report, not \"{}\"", type);
  }
  return no_content(catalog::report_usage(call.context, name,
                                          type == "scan-report" ? catalog::Report::scan : catalog::Report::commit));
}

}  // namespace table_handlers
}  // namespace

void add_table_routes(const RouteGroup& group) {
  using namespace table_handlers;
  const std::string space = "/namespaces/{namespace}";
  const std::string one = space + "/tables/{table}";
  group.add({"GET", one, "table.load", load_of(kind)}, Route::Mode::quick);
  group.add({"HEAD", one, "table.exists", exists_of(kind)}, Route::Mode::quick);
  group.add({"GET", one + "/credentials", "table.credentials", credentials}, Route::Mode::quick);
  group.add({"GET", space + "/tables", "table.list", list_of(kind)});
  group.add({"POST", one + "/metrics", "table.report", report});
  group.add({"POST", space + "/tables", "table.create", create, full_again});
  group.add({"POST", space + "/register", "table.register", register_of(kind), full_again});
  group.add({"POST", one + "/unregister", "table.unregister", unregister, committed_again});
  group.add({"POST", "/tables/rename", "table.rename", rename_of(kind), no_content_again});
  group.add({"DELETE", one, "table.drop", drop_of(kind), no_content_again});
  group.add({"POST", one, "table.commit", commit, committed_again}, Route::Mode::commit);
  group.add({"POST", "/transactions/commit", "table.commit", commit_transaction, no_content_again},
            Route::Mode::commit);
}

}  // namespace carbon::api::iceberg_rest
