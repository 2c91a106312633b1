#pragma once

#include <string_view>

/// One line on standard error for each call. Control characters are escaped, so users' text cannot forge a line.
namespace carbon::log {

void info(std::string_view message);
void error(std::string_view message);

}  // namespace carbon::log
