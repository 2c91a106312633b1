#include "engine/duckdb/load/layout.h"
#include "engine/duckdb/text.h"

namespace carbon::engine::duck {
namespace {

constexpr std::string_view delimiters = ",|;\t";
/// The header is looked for among these.
constexpr std::size_t max_top_lines = 200;
constexpr std::size_t max_row_bytes = 8 * mib;
constexpr std::size_t max_columns = 4000;

struct TopRow {
  std::vector<std::string> cells;  ///< none if its quotes are broken
  std::int64_t line = 0;
  std::uint64_t start = 0;
  std::string text;

  std::size_t filled() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(cells, [](const std::string& cell) { return !trim(cell).empty(); }));
  }
  bool has(std::size_t place) const { return place < cells.size() && !trim(cells[place]).empty(); }
  bool fits(std::size_t width) const {
    return cells.size() >= width && std::ranges::all_of(std::span(cells).subspan(width), &std::string::empty);
  }
};

/// The top of a file, cut by one delimiter.
struct Top {
  char delimiter = ',';
  std::vector<TopRow> rows;
  std::size_t header = 0;  ///< the place of the table's first row
  std::size_t width = 0;

  std::span<const TopRow> above() const { return std::span(rows).first(header); }
  std::span<const TopRow> below() const { return std::span(rows).subspan(header + 1); }
  /// The rows that it does not explain.
  std::int64_t doubts() const {
    return std::ranges::count_if(above(), &TopRow::filled) +
           std::ranges::count_if(below(), [&](const TopRow& row) { return row.filled() > 0 && !row.fits(width); });
  }
};

std::string cell_name(std::size_t place) { return fmt::format("c{}", place); }

class CsvLayout {
 public:
  CsvLayout(const Readers& readers, Layout& layout, Head head)
      : readers_(readers), options_(readers.options), layout_(layout), head_(std::move(head)) {}

  Result<void> run(char usual_delimiter) {
    for (std::int64_t left = options_.skip.value_or(0); left > 0; --left) {
      const std::size_t end = head_.text.find('\n');
      if (end == std::string::npos)
        return bad_request("It has nothing after the {} lines that are to be skipped", *options_.skip);
      drop(end + 1, 1);
    }
    const std::size_t first_end = head_.text.find('\n');
    has_crlf_ = first_end != std::string::npos && first_end > 0 && head_.text[first_end - 1] == '\r';
    std::size_t end = 0;
    for (std::size_t lines = 0; lines < max_top_lines && end < head_.text.size(); ++lines)
      end = std::min(head_.text.find('\n', end), head_.text.size() - 1) + 1;
    top_text_ = head_.text.substr(0, end);
    top_path_ = readers_.inputs.add({.text = top_text_});
    const Result<Top> top = choose_delimiter(usual_delimiter);
    readers_.inputs.forget(top_path_);
    CARBON_TRY(top);
    CARBON_TRY(name_cells(*top));
    describe_reader(*top);
    return {};
  }

 private:
  void drop(std::size_t bytes, std::int64_t lines) {
    head_.text.erase(0, bytes);
    head_.start += bytes;
    layout_.first_line += lines;
  }

  std::string dialect() const {
    return concat(R"(quote = '"', comment = '', escape = )", quoted_text(options_.escape.value_or("\"")));
  }

  std::string reader_options(char delimiter, std::size_t width) const {
    std::vector<std::string> columns;
    columns.reserve(width);
    for (std::size_t place = 0; place < width; ++place) columns.push_back(cell_name(place) + ": 'VARCHAR'");
    return fmt::format(
        ", auto_detect = false, header = false, hive_partitioning = false, compression = 'none', store_rejects = true, "
        "rejects_line_size_limit = 0,"
        " max_line_size = {0}, buffer_size = {0}, new_line = '{1}', delim = {2}, {3}, columns = {{{4}}}",
        max_row_bytes, has_crlf_ ? "\\r\\n" : "\\n", quoted_text(std::string(1, delimiter)), dialect(),
        join(columns, ", "));
  }

  Result<std::vector<TopRow>> read_top(char delimiter) const {
    std::int64_t most = 0;
    for (const std::string_view line : split(top_text_, '\n'))
      most = std::max(most, std::ranges::count(line, delimiter));
    // A row can take several lines. With a text for null that nobody writes, only a cell that is missing is null.
    const std::size_t room = std::min(2 * static_cast<std::size_t>(most + 1), max_columns + 1);
    CARBON_ASSIGN(const auto read,
                  readers_.rows(concat("FROM read_csv(", quoted_text(top_path_), reader_options(delimiter, room),
                                       ", null_padding = true, parallel = false, nullstr = '\x01')")));
    CARBON_ASSIGN(const std::vector<Reject> rejects, readers_.take_rejects());
    std::map<std::int64_t, std::int64_t> long_rows;
    for (const auto& [number, cells] : std::views::enumerate(read)) {
      long_rows[number] = 1;
      for (const auto& cell : cells) long_rows[number] += std::ranges::count(cell.value_or(""), '\n');
    }
    std::vector<TopRow> rows;
    CARBON_TRY(place_rows(pieces_of(top_text_), Blank::empty, rejects, long_rows, [&](const PlacedRow& placed) {
      TopRow& row =
          rows.emplace_back(TopRow{.line = placed.line, .start = placed.start, .text = std::string(placed.text)});
      if (placed.reject != nullptr || placed.number >= std::ssize(read)) return true;
      for (const auto& cell : read[static_cast<std::size_t>(placed.number)] |
                                  std::views::take_while(&std::optional<std::string>::has_value))
        row.cells.push_back(*cell);
      return true;
    }));
    return rows;
  }

  /// A title, and what else stands above a table, fills half of the columns at most.
  Result<Top> cut(char delimiter) const {
    Top top{delimiter};
    CARBON_ASSIGN(top.rows, read_top(delimiter));
    std::size_t widest = 0;
    for (const TopRow& row : top.rows) widest = std::max(widest, row.filled());
    if (widest == 0)
      return bad_request("It has no row that can be read: its quotes are broken, or it has more than {} columns",
                         max_columns);
    const bool may_have_title = !options_.skip && options_.header != false;
    const auto is_first = [&](const TopRow& row) {
      const bool lacks_only_first_name = row.filled() > 0 && !row.has(0) && row.filled() + 1 == row.cells.size();
      return may_have_title ? 2 * row.filled() > widest || lacks_only_first_name
                            : row.filled() > 0 || row.cells.empty();
    };
    const auto header = std::ranges::find_if(top.rows, is_first);
    if (header->cells.empty())
      return bad_request("The quotes of line {} are broken", layout_.first_line + header->line);
    top.header = static_cast<std::size_t>(header - top.rows.begin());
    top.width = header->cells.size();
    const auto is_used = [&](std::size_t place) {
      return std::ranges::any_of(std::span(top.rows).subspan(top.header), std::bind_back(&TopRow::has, place));
    };
    while (options_.header != false && !is_used(top.width - 1)) --top.width;
    return top;
  }

  /// The one that leaves the fewest rows unexplained. DuckDB's sniffer would answer one bad row with a single column,
  /// or pass over the header.
  Result<Top> choose_delimiter(char usual) const {
    Result<Top> best = cut(options_.delimiter ? options_.delimiter->front() : usual);
    for (const char delimiter : options_.delimiter ? std::string_view() : delimiters) {
      if (best ? best->width > 1 && best->doubts() == 0 : has_mixed_line_ends(best.error())) break;
      if (delimiter == usual || !top_text_.contains(delimiter)) continue;
      Result<Top> other = cut(delimiter);
      const bool is_better =
          other && other->width > 1 && (!best || best->width == 1 || other->doubts() <= best->doubts());
      if (is_better || (!other && has_mixed_line_ends(other.error()))) best = std::move(other);
    }
    return best;
  }

  Result<void> name_cells(const Top& top) {
    const TopRow& header = top.rows[top.header];
    const std::int64_t line = layout_.first_line + header.line;
    layout_.has_no_names = options_.header == false;
    layout_.has_guessed_header = !options_.header && !options_.skip;
    if (top.width > max_columns) return too_large("It has more than {} columns", max_columns);
    if (top.width == 1 && !options_.delimiter && !header.text.starts_with('"') &&
        header.cells.front().find_first_of(delimiters) != std::string::npos)
      return bad_request("Its rows do not show what stands between their values; give the --delimiter");
    const auto starts_with_space = [](const std::string& name) { return name.starts_with(' '); };
    const auto later = std::span(header.cells).first(top.width).subspan(1);
    is_spaced_ = !later.empty() && std::ranges::all_of(later, starts_with_space);

    std::set<std::string> taken;
    for (std::size_t place = 0; place < top.width; ++place) {
      std::string name(layout_.has_no_names ? "" : trim(header.cells[place]));
      std::ranges::replace_if(name, is_ascii_control, ' ');
      if (name.empty() && !layout_.has_no_names &&
          std::ranges::none_of(top.below(), std::bind_back(&TopRow::has, place))) {
        unused_.push_back("f." + cell_name(place));
        continue;
      }
      if (name.empty() && place > 0 && layout_.has_guessed_header)
        return bad_request(
            "Line {} gives the column {} no name. If it is the header, give --header true; if the header comes later, "
            "--skip the lines before it",
            line, place + 1);
      if (name.empty()) name = fmt::format("column{}", place + 1);
      const std::string typed = name;
      for (int number = 2; !taken.insert(to_lower(name)).second; ++number) name = fmt::format("{}_{}", typed, number);
      if (name != typed) layout_.notes.push_back(concat("A second column ", typed, " is called ", name));
      const std::string cell = "f." + cell_name(place);
      layout_.cells.push_back({.name = name,
                               .sql = is_spaced_ && place > 0 ? concat("nullif(ltrim(", cell, "), '')") : cell,
                               .guesses = {true, true, true},
                               .source = place});
    }
    note_title(top, line);
    note_total(top);
    note_single_column(top);
    return {};
  }

  void note_title(const Top& top, std::int64_t header_line) {
    const auto title =
        std::ranges::find_if(top.above(), [](const TopRow& row) { return row.filled() > 0 || row.cells.empty(); });
    if (title == top.above().end()) return;
    const TopRow& last = top.above().back();
    layout_.has_guessed_title =
        last.start + last.text.size() == top.rows[top.header].start && (last.filled() > 0 || last.cells.empty());
    layout_.notes.push_back(fmt::format("Line {} is the header. What stands above it, from \"{}\" on, was left out",
                                        header_line, printable(trim(title->text).substr(0, 40))));
  }

  /// It is a row like any other, unless it has a word among numbers.
  void note_total(const Top& top) {
    const std::string_view rows =
        std::string_view(head_.text)
            .substr(0, head_.text.find_last_not_of(concat(" \r\n", std::string(1, top.delimiter))) + 1);
    std::string first = to_lower(split(rows.substr(rows.rfind('\n') + 1), top.delimiter).front());
    std::erase(first, '"');
    if (head_.is_all && !top.below().empty() &&
        std::ranges::contains(std::array{"total", "totals", "grand total", "sum"}, trim(first)))
      layout_.notes.emplace_back("Its last row looks like a total, and is loaded as any other");
  }

  /// A space is never taken for the delimiter, since it also stands inside names.
  void note_single_column(const Top& top) {
    const auto has_space = [](const TopRow& row) { return row.filled() == 0 || trim(row.cells.front()).contains(' '); };
    if (top.width == 1 && !options_.delimiter &&
        std::ranges::all_of(std::span(top.rows).subspan(top.header), has_space))
      layout_.notes.emplace_back("It has one column. If spaces stand between its values, give --delimiter ' '");
    const auto is_gap = [](const TopRow& row, const TopRow& next) { return row.filled() == 0 && next.filled() > 0; };
    const auto rows = std::span(top.rows).subspan(top.header);
    if (top.width == 1 && std::ranges::adjacent_find(rows, is_gap) != rows.end())
      layout_.notes.emplace_back("It has one column, so its empty lines could be nulls; they were left out");
  }

  void describe_reader(const Top& top) {
    const TopRow& header = top.rows[top.header];
    // Where even names stand in quotes, so does a value that is missing.
    const bool quotes_all =
        !layout_.has_no_names && trim(header.text).starts_with('"') && trim(header.text).ends_with('"');
    const std::string_view passed =
        std::string_view(head_.text).substr(0, header.start + (layout_.has_no_names ? 0 : header.text.size()));
    drop(passed.size(), std::ranges::count(passed, '\n'));

    layout_.before_paths = "read_csv(";
    layout_.after_paths =
        concat(reader_options(top.delimiter, top.width), ", allow_quoted_nulls = ", quotes_all ? "true" : "false", ")");
    layout_.path = readers_.inputs.add({layout_.input, layout_.decoding, head_.start});
    layout_.is_all_in_sample = head_.is_all;
    layout_.sample_path = readers_.inputs.add({.text = std::move(head_.text)});
    std::vector<std::string> cells;
    cells.reserve(top.width);
    for (std::size_t place = 0; place < top.width; ++place) cells.push_back("f." + cell_name(place));
    const std::string all = concat("concat(", join(cells, ", "), ")");
    layout_.is_row = concat("CASE WHEN f.c0 >= '!' THEN true ELSE trim(", all, ") <> '' END");
    layout_.lines = fmt::format("1 + strlen({0}) - strlen(replace({0}, chr(10), ''))", all);
    if (!unused_.empty())
      layout_.flaw = concat("CASE WHEN trim(concat(", join(unused_, ", "),
                            ")) <> '' THEN 'It has a value in a column without a name' END");
    layout_.blank = top.width == 1 ? Blank::none : Blank::empty;
    layout_.delimiter = top.delimiter;
    layout_.for_spark = {{"delimiter", std::string(1, top.delimiter)},
                         {"width", top.width},
                         {"quotes_all", quotes_all},
                         {"is_spaced", is_spaced_},
                         {"has_crlf", has_crlf_}};
  }

  const Readers& readers_;
  const sql::FormatOptions& options_;
  Layout& layout_;
  Head head_;
  bool has_crlf_ = false;
  bool is_spaced_ = false;  ///< a space follows each delimiter
  std::string top_text_;
  std::string top_path_;
  std::vector<std::string> unused_;  ///< the cells that have neither a name nor values
};

}  // namespace

Result<void> lay_out_csv(const Readers& readers, char usual_delimiter, Layout& layout) {
  CARBON_ASSIGN(Head head, head_of(layout));
  if (!layout.decoding.unifies_line_ends && !head.text.contains('\n') && head.text.contains('\r')) {
    layout.decoding.unifies_line_ends = true;
    CARBON_ASSIGN(head, head_of(layout));
  }
  if (!head.is_all && !head.text.contains('\n')) return too_large("Its first line has more than a mebibyte");
  return CsvLayout(readers, layout, std::move(head)).run(usual_delimiter);
}

}  // namespace carbon::engine::duck
