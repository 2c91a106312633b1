#pragma once

#include <arrow/type_fwd.h>

#include "base/json.h"

namespace carbon::engine {

/// Each column's name, position and type, in the same words for every engine. Fails for a type that append_text() does
/// not know.
Result<json::Array> describe_columns(const arrow::Schema& schema);

}  // namespace carbon::engine
