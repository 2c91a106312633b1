#pragma once

#include "base/json.h"

namespace carbon::api::admin {

/// The OpenAPI 3.1 description of all that Carbon serves outside the Iceberg API.
json::Object openapi();

}  // namespace carbon::api::admin
