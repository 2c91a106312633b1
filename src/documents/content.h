#pragma once

#include "base/limits.h"
#include "base/message.h"
#include "state/model.h"

/// What one version of a document says. All of this is pure.
namespace carbon::documents {

inline constexpr std::size_t max_cells = 100;
inline constexpr std::size_t max_content_bytes = 256 * kib;
inline constexpr std::int64_t grid_columns = 12;

struct DateRange {
  std::optional<std::string> from;
  std::optional<std::string> to;

  static json::About about() { return {.name = "DateRange", .description = "Each end is a day, and counts."}; }
};

using InputValue = json::Raw<std::string, double, DateRange, std::nullptr_t>;

struct Input {
  json::OneOf<"text number list date_range"> type;
  std::optional<InputValue> initial;
  std::optional<std::string> sql;

  static json::About about() {
    return {.name = "CellInput",
            .renamed = {{"initial", "default"}},
            .notes = {{"sql", "Of a list: a query whose first column has the choices"}}};
  }
};

/// How a result is drawn. What it leaves out is chosen from the result's columns.
struct Show {
  json::OneOf<"table number bar line area scatter pie"> as;
  std::optional<std::string> x;
  std::optional<json::Items<std::string>> y;
  std::optional<std::string> series;
  std::optional<std::string> compare;
  std::optional<std::string> format;
  std::optional<bool> stacked;
  std::optional<std::string> filters;

  static json::About about() {
    return {.name = "CellShow",
            .notes = {{"series", "A column that splits the rows into one series for each of its values"},
                      {"compare", "Of a number: the column that has its earlier value"},
                      {"format", "number, integer, percent, or a currency's code such as EUR"},
                      {"filters", "The input that a click on the chart sets"}}};
  }
};

struct Place {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t w = 0;
  std::int64_t h = 0;

  static json::About about() {
    return {.name = "CellPlace",
            .description = "On a grid of 12 columns.",
            .ranges = {{"x", 0, grid_columns - 1}, {"y", 0, 10'000}, {"w", 1, grid_columns}, {"h", 1, 40}}};
  }
};

struct Cell {
  std::string name;
  std::optional<std::string> title;
  std::optional<std::string> sql;
  std::optional<json::Object> ontology;
  std::optional<std::string> markdown;
  std::optional<Input> input;
  std::optional<Show> show;
  std::optional<Place> place;
  std::optional<bool> hidden;

  /// Its own, or that of its list of choices.
  std::optional<std::string> statement() const { return input ? input->sql : sql; }

  static json::About about() {
    return {.name = "Cell",
            .description = "Has exactly one of sql, ontology, markdown and input.",
            .notes = {{"ontology", "As the body of /ontology/objects, or with metrics or group_by of /aggregate"},
                      {"hidden", "The dashboard has no tile for it"}}};
  }
};

struct Content {
  std::string description;
  catalog::Path space;
  std::string time_zone = "UTC";
  std::vector<Cell> cells;

  /// It also trims the texts.
  Result<void> validate();
  /// In any letter case; null if there is none.
  const Cell* cell_named(std::string_view name) const;

  static json::About about() {
    return {.defaults = "*", .notes = {{"namespace", "Of the tables that its cells name without one"}}};
  }
};

}  // namespace carbon::documents
