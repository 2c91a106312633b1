#include "sql/edits.h"

namespace carbon::sql {

std::string Edits::applied_to(std::string_view text) const {
  std::string out;
  std::size_t done = 0;
  for (const auto& [start, edit] : edits_) {
    out.append(text, done, start - done).append(edit.with);
    done = edit.end;
  }
  return out.append(text, std::min(done, text.size()));
}

std::size_t Edits::origin_of(std::size_t position) const {
  for (const auto& [start, edit] : edits_) {
    if (position < start) break;
    // What is cut off the end holds no place.
    if (position < start + edit.with.size() || edit.end == std::string::npos) return start;
    position = position - edit.with.size() + (edit.end - start);
  }
  return position;
}

}  // namespace carbon::sql
