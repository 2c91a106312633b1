#pragma once

#include <arrow/type_fwd.h>

#include "sql/protocol.h"

namespace carbon::engine {

/// The value as its type, by the same rules for every engine. Fails with bad_request if it is not of that type.
Result<std::shared_ptr<arrow::Scalar>> read_parameter(const sql::Parameter& parameter);
/// That value's text, as a result would have it; or null.
Result<std::optional<std::string>> parameter_text(const sql::Parameter& parameter);

}  // namespace carbon::engine
