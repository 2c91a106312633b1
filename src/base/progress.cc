#include "base/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/text.h"

namespace carbon {

void show_progress(std::string_view text) {
  static const bool on_terminal = isatty(STDERR_FILENO) == 1;
  if (on_terminal) fmt::print(stderr, "\x1B[2K{}\r", printable(text));
}

}  // namespace carbon
