#pragma once

#include "api/route_group.h"

/// The endpoints that tables and views have in common.
namespace carbon::api::iceberg_rest {

using Endpoint = std::function<Answer(Call&)>;

Endpoint list_of(catalog::Kind kind);
Endpoint load_of(catalog::Kind kind);
Endpoint exists_of(catalog::Kind kind);
Endpoint register_of(catalog::Kind kind);
Endpoint rename_of(catalog::Kind kind);
Endpoint drop_of(catalog::Kind kind);

}  // namespace carbon::api::iceberg_rest
