#pragma once

#include "api/route_group.h"
#include "tables/load.h"

/// The one request in which the embedded engine asks for all the names of a statement. Each of its `names` has a
/// `namespace`, a `name`, `history` if it needs every snapshot, and the version that is `known` to the engine. The
/// answer has `objects` in the same order: see resolved_object().
namespace carbon::api::iceberg_rest {

using LoadedTogether = Result<std::vector<std::optional<catalog::Loaded>>>;

Answer resolve_answer(Call& call, const std::function<LoadedTogether(std::span<const catalog::TableName>)>& load);

void add_resolve_route(http::Router& router, const Service& service);

}  // namespace carbon::api::iceberg_rest
