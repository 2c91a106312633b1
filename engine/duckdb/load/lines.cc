#include "engine/duckdb/load/lines.h"

#include "base/text.h"

namespace carbon::engine::duck {
namespace {

class Lines {
 public:
  explicit Lines(Pieces pieces) : pieces_(std::move(pieces)) {}

  /// So many from here on, or all that are left. They last until the next call.
  Result<std::string_view> peek(std::int64_t count) {
    std::size_t size = 0;
    while (count > 0) {
      const std::size_t end = text_.find('\n', at_ + size);
      if (end != std::string::npos) {
        size = end + 1 - at_;
        --count;
        continue;
      }
      text_.erase(0, std::exchange(at_, 0));
      size = text_.size();
      CARBON_ASSIGN(const std::string more, pieces_());
      if (more.empty()) break;
      text_ += more;
    }
    return std::string_view(text_).substr(at_, size);
  }

  void skip(std::size_t bytes) { at_ += bytes; }

 private:
  Pieces pieces_;
  std::string text_;
  std::size_t at_ = 0;
};

bool is_passed_over(std::string_view line, Blank blank) {
  return blank == Blank::of_spaces ? trim(line).empty() : blank == Blank::empty && (line == "\n" || line == "\r\n");
}

}  // namespace

Result<void> place_rows(Pieces text, Blank blank, std::span<const Reject> rejects,
                        const std::map<std::int64_t, std::int64_t>& long_rows,
                        const std::function<bool(const PlacedRow&)>& visit) {
  Lines lines(std::move(text));
  for (PlacedRow row;;) {
    CARBON_ASSIGN(row.text, lines.peek(1));
    if (row.text.empty()) return {};
    std::int64_t count = 1;
    if (!is_passed_over(row.text, blank)) {
      // The reader's offset can be that of the line end before the row.
      const std::uint64_t end = row.start + without_trailing(row.text, '\n').size();
      row.reject = !rejects.empty() && rejects.front().offset < end ? &rejects.front() : nullptr;
      if (row.reject != nullptr) {
        count = row.reject->lines();
        rejects = rejects.subspan(1);
      } else if (long_rows.contains(row.number)) {
        count = long_rows.at(row.number);
      }
      CARBON_ASSIGN(row.text, lines.peek(count));
      if (!visit(row)) return {};
      row.number += row.reject == nullptr ? 1 : 0;
    }
    lines.skip(row.text.size());
    row.start += row.text.size();
    row.line += count;
  }
}

}  // namespace carbon::engine::duck
