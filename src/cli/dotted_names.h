#pragma once

#include <string>
#include <vector>

#include "base/json.h"

/// Names as people type them: levels joined by dots, and a level in backticks if it holds a dot or a backtick, which is
/// then doubled.
namespace carbon::cli {

using Levels = std::vector<std::string>;

Result<Levels> parse_dotted(std::string_view text);
std::string dotted(const Levels& levels);
/// From an answer's `namespace`, and its `name` or `table` if it has one.
std::string dotted(const json::Value& named);

/// As one segment of a URL.
std::string url_namespace(const Levels& levels);

}  // namespace carbon::cli
