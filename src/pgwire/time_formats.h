#pragma once

#include "base/result.h"

namespace carbon::pgwire {

/// A format of PostgreSQL's `to_char`, as `strftime` has it, or as Spark does. Fails for a pattern that those lack.
Result<std::string> time_format_for(std::string_view format, bool is_for_spark);

}  // namespace carbon::pgwire
