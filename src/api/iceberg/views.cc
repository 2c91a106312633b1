#include "api/iceberg/answers.h"
#include "api/iceberg/either_kind.h"
#include "api/iceberg/requests.h"
#include "api/iceberg/routes.h"
#include "tables/commit.h"
#include "tables/create.h"

namespace carbon::api::iceberg_rest {
namespace {
namespace view_handlers {

constexpr catalog::Kind kind = catalog::Kind::view;

Answer create(Call& call) {
  CARBON_ASSIGN(const catalog::Path space, namespace_in_path(call));
  CARBON_ASSIGN(const json::Value* body, call.body());
  CARBON_ASSIGN(const iceberg::CreateView request, iceberg::parse_create_view(*body));
  return metadata_answer(call, catalog::create_view(call.context, space, request), Form::full);
}

Answer replace(Call& call) {
  CARBON_ASSIGN(const catalog::TableName name, name_in_path(call, kind));
  CARBON_ASSIGN(const json::Value* body, call.body());
  return metadata_answer(call, catalog::commit_view(call.context, name, *body), Form::full);
}

}  // namespace view_handlers
}  // namespace

void add_view_routes(const RouteGroup& group) {
  using namespace view_handlers;
  const std::string space = "/namespaces/{namespace}";
  const std::string one = space + "/views/{view}";
  group.add({"GET", one, "view.load", load_of(kind)}, Route::Mode::quick);
  group.add({"HEAD", one, "view.exists", exists_of(kind)}, Route::Mode::quick);
  group.add({"GET", space + "/views", "view.list", list_of(kind)});
  group.add({"POST", space + "/views", "view.create", create, full_again});
  group.add({"POST", space + "/register-view", "view.register", register_of(kind), full_again});
  group.add({"POST", one, "view.commit", replace, full_again});
  group.add({"POST", "/views/rename", "view.rename", rename_of(kind), no_content_again});
  group.add({"DELETE", one, "view.drop", drop_of(kind), no_content_again});
}

}  // namespace carbon::api::iceberg_rest
