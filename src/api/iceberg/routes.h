#pragma once

#include "api/route_group.h"

/// The Iceberg REST API.
namespace carbon::api::iceberg_rest {

inline constexpr std::string_view base_path = "/api/iceberg";

void add_routes(http::Router& router, const Service& service);

void add_token_routes(http::Router& router, const Service& service);
/// These take the group at `/v1/{prefix}`.
void add_namespace_routes(const RouteGroup& group);
/// The little of the API that the engine of a projection's build needs, at a path of its own.
void add_build_routes(http::Router& router, const Service& service);

void add_table_routes(const RouteGroup& group);
void add_plan_routes(const RouteGroup& group);
void add_view_routes(const RouteGroup& group);

}  // namespace carbon::api::iceberg_rest
