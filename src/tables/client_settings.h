#pragma once

#include <optional>
#include <string>

#include "base/json.h"

namespace carbon::catalog {

/// The first property that configures a client's storage access, if any. PyIceberg applies a table's properties to its
/// own I/O, so one such as `s3.proxy-uri` would send every reader's key, or token, wherever its author chose.
std::optional<std::string> client_setting_in(const Properties& properties);

}  // namespace carbon::catalog
