#include "documents/content.h"

#include <algorithm>

#include "base/codec.h"
#include "base/text.h"
#include "documents/inputs.h"

namespace carbon::documents {
namespace {

constexpr std::size_t max_cell_name_bytes = 63;
constexpr std::size_t max_description_bytes = 16 * kib;

bool is_format(std::string_view format) {
  const bool is_currency =
      format.size() == 3 && std::ranges::all_of(format, [](char c) { return c >= 'A' && c <= 'Z'; });
  return is_currency || format == "number" || format == "integer" || format == "percent";
}

Result<void> check_show(const Content& content, const Show& show) {
  if (show.format && !is_format(*show.format))
    return bad_request(R"(A format is number, integer, percent or a currency's code such as EUR, not "{}")",
                       *show.format);
  const Cell* filter = show.filters ? content.cell_named(*show.filters) : nullptr;
  if (show.filters && (filter == nullptr || !filter->input))
    return bad_request("A click is to set {}, which is no input of the document", *show.filters);
  return {};
}

Result<void> check_cell(const Content& content, Cell& cell, std::set<std::string>& markers) {
  const std::array kinds{cell.sql.has_value(), cell.ontology.has_value(), cell.markdown.has_value(),
                         cell.input.has_value()};
  if (std::ranges::count(kinds, true) != 1) return bad_request("It must have one of sql, ontology, markdown and input");
  for (std::optional<std::string>* text : {&cell.sql, &cell.markdown, cell.input ? &cell.input->sql : &cell.title}) {
    if (*text) *text = std::string(trim(**text));
  }
  if (cell.place && cell.place->x + cell.place->w > grid_columns)
    return bad_request("Its place goes beyond the grid's {} columns", grid_columns);
  if (cell.show) CARBON_TRY(check_show(content, *cell.show));
  if (!cell.input) return {};
  if ((cell.input->type == "list") != cell.input->sql.has_value())
    return bad_request("A list has a query as its sql, and no other input has one");
  CARBON_ASSIGN(std::vector<sql::Parameter> parameters, parameters_of(cell, nullptr));
  for (sql::Parameter& parameter : parameters) {
    CARBON_TRY(parameter.validate());
    if (!markers.insert(to_lower(parameter.name)).second)
      return bad_request("Another input has the marker :{}", parameter.name);
  }
  return {};
}

}  // namespace

const Cell* Content::cell_named(std::string_view name) const {
  const auto found =
      std::ranges::find_if(cells, [&](const Cell& cell) { return equal_ignoring_case(cell.name, name); });
  return found != cells.end() ? &*found : nullptr;
}

Result<void> Content::validate() {
  if (cells.size() > max_cells) return too_large("A document has at most {} cells", max_cells);
  if (json::serialize(json::write(*this)).size() > max_content_bytes)
    return too_large("A document has at most {} bytes", max_content_bytes);
  description = std::string(trim(description));
  if (description.size() > max_description_bytes)
    return too_large("A description has at most {} bytes", max_description_bytes);
  CARBON_TRY(sql::Query{.text = "SELECT", .space = space, .time_zone = time_zone}.validate());
  std::set<std::string> markers;
  for (Cell& cell : cells) {
    const bool is_plain =
        std::ranges::all_of(cell.name, [](char c) { return is_ascii_alnum(c) || c == '_' || c == '-'; });
    if (cell.name.empty() || cell.name.size() > max_cell_name_bytes || !is_plain)
      return bad_request(R"(A cell's name is 1 to {} letters, digits, underscores and dashes, not "{}")",
                         max_cell_name_bytes, cell.name);
    if (cell_named(cell.name) != &cell) return bad_request("Two cells have the name {}", cell.name);
    CARBON_TRY(check_cell(*this, cell, markers).transform_error([&](const Error& error) {
      return Error{error.kind, concat("The cell ", cell.name, ": ", error.message)};
    }));
  }
  return {};
}

}  // namespace carbon::documents
