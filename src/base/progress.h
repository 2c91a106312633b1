#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace carbon {

/// On a terminal, keeps one line of standard error up to date with how far long work is. An empty text clears it.
void show_progress(std::string_view text);

/// As in `[#####...............] 25 %`.
std::string progress_bar(std::int64_t done, std::int64_t total);

}  // namespace carbon
