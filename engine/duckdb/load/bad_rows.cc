#include "engine/duckdb/load/bad_rows.h"

#include "engine/duckdb/query_rows.h"

namespace carbon::engine::duck {
namespace {

/// For each row: its lines, and if it is bad the column's place, the value or the flaw, and the row's text.
std::string judging_query(const Layout& layout, const LoadColumns& columns, Extent extent) {
  std::string cases = fmt::format("CASE WHEN NOT ({0}) THEN NULL WHEN {1} IS NOT NULL THEN ['', {1}, {2}]",
                                  layout.is_row, layout.flaw, layout.row_text);
  for (const auto& [place, column] : std::views::enumerate(columns.all)) {
    const LoadColumns::Conversion conversion = columns.conversion(layout, column);
    if (conversion.fits != "true")
      cases +=
          fmt::format(" WHEN NOT {} THEN ['{}', {}, {}]", conversion.fits, place, conversion.text, layout.row_text);
  }
  return concat("SELECT CAST(", layout.lines, " AS BIGINT), ", cases, " END FROM ", rows_of(layout, extent));
}

BadRow bad_row_in(const duckdb::Value& judged, const Layout& layout, const LoadColumns& columns) {
  const auto part = [&](std::size_t place) {
    const duckdb::Value& value = duckdb::ListValue::GetChildren(judged).at(place);
    return value.IsNull() ? std::nullopt : std::optional(value.ToString());
  };
  BadRow row{.file = layout.input->file.name,
             .is_line = layout.blank.has_value(),
             .reason = part(1).value_or(""),
             .text = part(2)};
  if (const std::optional<std::int64_t> place = part(0).and_then(parse_integer)) {
    const LoadColumn& column = columns.all.at(static_cast<std::size_t>(*place));
    row.column = column.name;
    row.value = part(1);
    row.reason = LoadColumns::misfit(column, row.value);
  }
  return row;
}

Result<BadRow> bad_row_for(const Reject& reject, const Layout& layout, std::int64_t line) {
  if (reject.kind == "INVALID ENCODING") return not_utf8(line);
  BadRow row{.file = layout.input->file.name, .line = line};
  const auto cell = std::ranges::find(layout.cells, "f." + reject.column, &FileCell::sql);
  if (cell != layout.cells.end()) row.column = cell->name;
  if (reject.kind == "MISSING COLUMNS") {
    row.reason = "The row has fewer values than the table has columns";
  } else if (reject.kind == "TOO MANY COLUMNS") {
    row.reason =
        "The row has more values than the table has columns; a value that has the delimiter in it needs quotes";
  } else if (reject.kind == "LINE SIZE OVER MAXIMUM") {
    return bad_request("The row at line {} has more than 8 MiB, or a quote there is not closed", line);
  } else {
    row.reason =
        R"(A quote is not closed, or one inside a value is not doubled. If the file writes \" for it, give --escape '\')";
    if (reject.lines() > 1) return bad_request("Line {}: {}", line, row.reason);
  }
  return row;
}

}  // namespace

std::string BadRow::words() const {
  return fmt::format("{}, {} {}{}: {}", file, is_line ? "line" : "row", line,
                     column.empty() ? "" : ", column " + column, reason);
}

bool is_empty(const Reject& reject, char delimiter) {
  return reject.text.find_first_not_of(concat(" \t", std::string(1, delimiter))) == std::string::npos;
}

Result<std::vector<BadRow>> find_bad_rows(const Readers& readers, const Layout& layout, const LoadColumns& columns,
                                          Extent extent, std::size_t most) {
  std::map<std::int64_t, BadRow> by_number;
  std::map<std::int64_t, std::int64_t> long_rows;
  std::int64_t number = 0;
  CARBON_TRY(readers.scan(judging_query(layout, columns, extent), [&](duckdb::DataChunk& chunk) {
    const auto lines = chunk.data[0].Values<std::int64_t>();
    duckdb::UnifiedVectorFormat judged;
    chunk.data[1].ToUnifiedFormat(judged);
    for (duckdb::idx_t row = 0; row < chunk.size() && by_number.size() < most; ++row, ++number) {
      if (lines[row].GetValue() > 1) long_rows[number] = lines[row].GetValue();
      if (judged.validity.RowIsValid(judged.sel->get_index(row)))
        by_number[number] = bad_row_in(chunk.data[1].GetValue(row), layout, columns);
    }
    return Result<void>();
  }));
  CARBON_ASSIGN(std::vector<Reject> rejects, readers.take_rejects());
  const bool is_sample = extent == Extent::samples && !layout.sample_path.empty();
  // A sample can end inside quotes.
  if (is_sample && !layout.is_all_in_sample && !rejects.empty() && rejects.back().kind == "UNQUOTED VALUE")
    rejects.pop_back();
  const auto counts = [&](const Reject& reject) { return !is_empty(reject, layout.delimiter.value_or(',')); };
  const std::size_t count =
      std::min(most, by_number.size() + static_cast<std::size_t>(std::ranges::count_if(rejects, counts)));

  std::vector<BadRow> found;
  if (!layout.blank) {
    for (auto& [place, row] : by_number) found.emplace_back(std::move(row)).line = place + 1;
  }
  if (found.size() == count) return found;
  Result<void> outcome;
  CARBON_ASSIGN(Pieces text, readers.inputs.at(is_sample ? layout.sample_path : layout.path).open());
  CARBON_TRY(place_rows(std::move(text), *layout.blank, rejects, long_rows, [&](const PlacedRow& placed) {
    if (placed.reject != nullptr ? !counts(*placed.reject) : !by_number.contains(placed.number)) return true;
    const std::int64_t line = layout.first_line + placed.line;
    Result<BadRow> row =
        placed.reject != nullptr ? bad_row_for(*placed.reject, layout, line) : by_number.at(placed.number);
    if (row && !is_utf8(placed.text)) row = not_utf8(line);
    outcome = row.transform([&](BadRow& bad) {
      bad.line = line;
      bad.text = std::string(without_trailing(without_trailing(placed.text, '\n'), '\r'));
      found.push_back(std::move(bad));
    });
    return outcome && found.size() < count;
  }));
  CARBON_TRY(outcome);
  if (found.size() < count)
    return bad_request("It has a bad row, whose line cannot be told; look for a stray quote or line end");
  return found;
}

}  // namespace carbon::engine::duck
