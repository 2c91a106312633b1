#include "base/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/text.h"

namespace carbon {

void show_progress(std::string_view text) {
  static const bool on_terminal = isatty(STDERR_FILENO) == 1;
  if (on_terminal) fmt::print(stderr, "\x1B[2K{}\r", printable(text));
}

std::string progress_bar(std::int64_t done, std::int64_t total) {
  const std::int64_t percent = std::clamp<std::int64_t>(100 * done / std::max<std::int64_t>(total, 1), 0, 100);
  return fmt::format("[{:.<20}] {} %", std::string(static_cast<std::size_t>(percent / 5), '#'), percent);
}

}  // namespace carbon
