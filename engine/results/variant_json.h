#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace carbon::engine {

/// The JSON of a value in Parquet's variant encoding. Numbers have all their digits, and what JSON has no form for is
/// a string with the text of append_text(). Fails with unprocessable if the bytes are damaged, or nested too deeply.
Result<std::string> variant_json(std::string_view metadata, std::string_view value);

}  // namespace carbon::engine
