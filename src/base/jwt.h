#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace carbon {

std::string sign_hs256(const json::Object& claims, std::string_view key);

/// The claims, if `token` is an HS256 JWT signed with `key`. The caller checks the claims, `exp` included.
std::optional<json::Object> verify_hs256(std::string_view token, std::string_view key);

}  // namespace carbon
