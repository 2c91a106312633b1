#pragma once

#include "cli/client.h"

namespace carbon::cli {

/// The flags that say how files are read and loaded, which `carbon load` and `carbon sync` share.
std::vector<Parameter> file_flags();

/// Of those that were given, as the API has them.
Result<json::Object> format_options_in(const Arguments& arguments);
Result<json::Object> copy_options_in(const Arguments& arguments);

}  // namespace carbon::cli
