#include "engine/duckdb/load/columns.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/type_visitor.hpp>

#include "engine/duckdb/load/habits.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/text.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using Habit = Reading::Habit;

constexpr std::int64_t sample_rows = 10'000;

/// From sql::parse_type().
LogicalType type_named(const std::string& name) {
  static const std::map<std::string, LogicalType> others{{"STRING", LogicalType::VARCHAR},
                                                         {"TIMESTAMP", LogicalType::TIMESTAMP_TZ},
                                                         {"TIMESTAMP_NTZ", LogicalType::TIMESTAMP}};
  if (!name.ends_with(')'))
    return others.contains(name) ? others.at(name) : duckdb::TransformStringToLogicalTypeId(name);
  const auto digits = [&](char after, char before) {
    return static_cast<std::uint8_t>(parse_integer(split(split(name, after).back(), before).front()).value());
  };
  return LogicalType::DECIMAL(digits('(', ','), digits(',', ')'));
}

std::string type_words(const LogicalType& type) {
  if (type.id() == LogicalTypeId::TIMESTAMP) return "TIMESTAMP_NTZ (which has no zone)";
  return type.id() == LogicalTypeId::TIMESTAMP_TZ ? "TIMESTAMP" : type.ToString();
}

bool has_zone(const LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, LogicalTypeId::TIMESTAMP_TZ) ||
         duckdb::TypeVisitor::Contains(type, LogicalTypeId::TIMESTAMP_TZ_NS);
}

/// Only format 3 has nanoseconds, and pandas writes them for any time. Those that are not 0 are bad rows.
LogicalType storable(const LogicalType& type) {
  return duckdb::TypeVisitor::VisitReplace(type, [](const LogicalType& inner) -> LogicalType {
    if (inner.id() == LogicalTypeId::TIMESTAMP_NS) return LogicalType::TIMESTAMP;
    return inner.id() == LogicalTypeId::TIMESTAMP_TZ_NS ? LogicalType::TIMESTAMP_TZ : inner;
  });
}

bool is_text(const LogicalType& type) { return type.id() == LogicalTypeId::VARCHAR; }

auto is_named(const std::string& name) {
  return [&name](const auto& each) { return equal_ignoring_case(each.name, name); };
}

Result<void> name_by_places(Layout& layout, const iceberg::Schema& table) {
  if (layout.cells.size() != table.fields.size())
    return bad_request("{} has no header and {} columns, and the table has {}", layout.input->file.name,
                       layout.cells.size(), table.fields.size());
  for (auto&& [cell, field] : std::views::zip(layout.cells, table.fields)) cell.name = field.name;
  return {};
}

}  // namespace

std::string rows_of(const Layout& layout, Extent extent) {
  if (extent == Extent::samples && !layout.sample_path.empty()) return layout.reader(quoted_text(layout.sample_path));
  const std::string all = layout.reader(quoted_text(layout.path));
  return extent == Extent::all_rows ? all : fmt::format("(FROM {} LIMIT {}) AS f", all, sample_rows);
}

const FileCell* LoadColumns::cell_of(const Layout& layout, const LoadColumn& column) {
  const auto found = std::ranges::find_if(layout.cells, is_named(column.name));
  return found != layout.cells.end() ? &*found : nullptr;
}

Result<void> LoadColumns::add(const FileCell& cell, const sql::Load& load, const iceberg::Schema* table) {
  auto column = std::ranges::find_if(all, is_named(cell.name));
  if (column == all.end()) column = all.insert(all.end(), {cell.name});
  column->guesses = {column->guesses.booleans || cell.guesses.booleans, column->guesses.numbers || cell.guesses.numbers,
                     column->guesses.moments || cell.guesses.moments};

  const auto given = std::ranges::find_if(load.options.types,
                                          [&](const auto& each) { return equal_ignoring_case(each.first, cell.name); });
  if (given != load.options.types.end()) {
    column->wanted = type_named(given->second);
  } else if (!is_text(cell.type)) {
    column->wanted =
        LogicalType::DefaultForceMaxLogicalType(column->wanted.value_or(LogicalType::SQLNULL), storable(cell.type));
  }
  if (table == nullptr) return {};
  const auto field = std::ranges::find_if(table->fields, is_named(cell.name));
  if (field == table->fields.end()) {
    if (load.adds_columns) return {};
    const std::vector<std::string_view> known(std::from_range,
                                              std::views::transform(table->fields, &iceberg::Field::name));
    return bad_request("The table has no column {}{}. To add it, give --add-columns", cell.name,
                       without_trailing(did_you_mean(cell.name, known), '?'));
  }
  if (given != load.options.types.end() && column->wanted != duckdb_type(field->type))
    return bad_request("The table has the column {} as {}, and an append cannot change that", field->name,
                       type_words(duckdb_type(field->type)));
  std::tie(column->name, column->wanted, column->is_required, column->is_in_table) =
      std::tuple(field->name, duckdb_type(field->type), field->required, true);
  return {};
}

Result<void> LoadColumns::prepare_survey(LoadColumn& column) const {
  const auto has_text = [&](const Layout& layout) {
    return cell_of(layout, column) != nullptr && is_text(cell_of(layout, column)->type);
  };
  if (std::ranges::none_of(layouts_, has_text) || (column.wanted ? is_text(*column.wanted) : !column.guesses.any()))
    return {};
  if (column.wanted && column.wanted->id() == LogicalTypeId::BLOB)
    return bad_request("The column {} is binary, and a file has it as text", column.name);
  sql::FormatOptions options = readers_.options;
  if (std::ranges::none_of(layouts_, [](const Layout& layout) { return layout.delimiter.has_value(); }))
    options.decimal = options.decimal.value_or(".");
  CARBON_ASSIGN(std::vector<Reading> readings,
                column.wanted ? readings_for(*column.wanted, options) : readings_for(column.guesses, options));
  column.survey.emplace(std::move(readings));
  return {};
}

Result<LoadColumns> LoadColumns::of(const Readers& readers, const sql::Load& load, std::span<Layout> layouts,
                                    const iceberg::Schema* table) {
  LoadColumns columns(readers, layouts);
  for (Layout& layout : layouts) {
    if (layout.has_no_names && table != nullptr) CARBON_TRY(name_by_places(layout, *table));
    std::set<std::string> names;
    for (const FileCell& cell : layout.cells) {
      if (!names.insert(to_lower(cell.name)).second)
        return bad_request("{} has two columns called {}", layout.input->file.name, cell.name);
      CARBON_TRY(columns.add(cell, load, table));
    }
  }
  const std::vector<std::string_view> known(std::from_range, std::views::transform(columns.all, &LoadColumn::name));
  for (const std::string& name : std::views::keys(load.options.types)) {
    if (std::ranges::none_of(columns.all, is_named(name)))
      return bad_request("A type is given for the column {}, which no file has{}", name, did_you_mean(name, known));
  }
  for (const iceberg::Field& field : table != nullptr ? std::span(table->fields) : std::span<const iceberg::Field>()) {
    if (field.required && !field.write_default && std::ranges::none_of(columns.all, is_named(field.name)))
      return bad_request("The table requires the column {}, which no file has", field.name);
  }
  for (LoadColumn& column : columns.all) CARBON_TRY(columns.prepare_survey(column));
  return columns;
}

std::string LoadColumns::text_of(const FileCell& cell) const {
  const std::string text = readers_.options.trim == true ? concat("trim(", cell.sql, ")") : cell.sql;
  return readers_.options.null ? concat("nullif(", text, ", ", quoted_text(*readers_.options.null), ")") : text;
}

Result<bool> LoadColumns::survey(const Layout& layout, Extent extent) {
  std::vector<Survey*> surveys;
  std::vector<std::string> selected{"true"};
  for (LoadColumn& column : all) {
    const FileCell* cell = cell_of(layout, column);
    if (!column.survey || cell == nullptr || !is_text(cell->type)) continue;
    surveys.push_back(&*column.survey);
    selected.push_back(text_of(*cell));
  }
  std::int64_t rows = 0;
  CARBON_TRY(readers_.scan(
      concat("SELECT ", join(selected, ", "), " FROM ", rows_of(layout, extent)), [&](duckdb::DataChunk& chunk) {
        rows += static_cast<std::int64_t>(chunk.size());
        for (const auto& [survey, vector] : std::views::zip(surveys, std::views::drop(chunk.data, 1))) {
          const auto texts = vector.Values<duckdb::string_t>();
          for (duckdb::idx_t row = 0; row < chunk.size(); ++row) {
            if (!texts[row].IsValid()) continue;
            const duckdb::string_t text = texts[row].GetValue();
            survey->add({text.GetData(), text.GetSize()}, static_cast<std::size_t>(&layout - layouts_.data()));
          }
        }
        return Result<void>();
      }));
  CARBON_TRY(readers_.take_rejects());
  return extent == Extent::all_rows || (layout.sample_path.empty() ? rows < sample_rows : layout.is_all_in_sample);
}

void LoadColumns::note_text(const LoadColumn& column) {
  const Survey& survey = *column.survey;
  if (!column.guesses.numbers && survey.looks_numeric() && survey.code.empty() &&
      is_number(survey.example, Habit::decimal_point)) {
    notes.push_back(fmt::format("The column {} is text, since its numbers stand in quotes. See --type", column.name));
  } else if (survey.looks_numeric()) {
    notes.push_back(
        fmt::format("The column {} is text, since values such as \"{}\" are not plain numbers or dates. See --type and "
                    "--date-format",
                    column.name, survey.code.empty() ? survey.example : survey.code));
  }
  if (!survey.null_word.empty())
    notes.push_back(fmt::format("The column {0} is text, so its {1} stays as it is; --null {1} reads that as null",
                                column.name, survey.null_word));
  if (!survey.padded.empty())
    notes.push_back(
        fmt::format("The column {} has spaces around values such as \"{}\", which stay; --trim takes them off",
                    column.name, survey.padded));
}

void LoadColumns::note_number(const LoadColumn& column, const Reading& reading) {
  if (reading.habit == Habit::decimal_comma && !readers_.options.decimal &&
      std::ranges::contains(layouts_, ',', &Layout::delimiter))
    notes.push_back(fmt::format("The commas in the column {0} were read as decimal marks; --type {0}=string keeps them",
                                column.name));
  // From 1954 to 2091.
  const std::int64_t days = parse_integer(split(column.survey->example, '.').front()).value_or(0);
  const std::string name = to_lower(column.name);
  if (reading.is_guess && days > 20'000 && days < 70'000 && (name.contains("date") || name.ends_with("day")))
    notes.push_back(
        fmt::format("The column {} has numbers such as {}. If those are a spreadsheet's dates, save them as dates",
                    column.name, days));
}

Result<void> LoadColumns::check_header(const Layout& layout) const {
  if (!layout.has_guessed_header) return {};
  std::vector<bool> fits;  // whether the name would do as a value, for each column that is not text
  for (const LoadColumn& column : all) {
    const FileCell* cell = cell_of(layout, column);
    if (cell != nullptr && column.is_in_table) return {};
    if (cell == nullptr || !cell->source.is_number() || !column.reading || is_text(column.type)) continue;
    Reading::Bytes ignored;
    fits.push_back(readers_.inputs.readings[*column.reading].read(cell->name, ignored.data()));
  }
  const std::string& file = layout.input->file.name;
  if (!fits.empty() && !std::ranges::contains(fits, false))
    return bad_request("{}: Line {} could be the header or a row of values. Give --header true or --header false", file,
                       layout.first_line - 1);
  if (fits.empty() && layout.has_guessed_title)
    return bad_request(
        "{0}: The header could be line {1}, or one above it. Say how many lines come before it, as in --skip {2}", file,
        layout.first_line - 1, layout.first_line - 2);
  return {};
}

Result<bool> LoadColumns::settle(bool seen_all) {
  std::vector<const Survey*> surveys;
  for (const LoadColumn& column : all) {
    if (column.survey) surveys.push_back(&*column.survey);
  }
  const Habits habits(layouts_, surveys);
  notes.clear();
  for (LoadColumn& column : all) {
    column.type = column.wanted.value_or(LogicalType::VARCHAR);
    column.reading.reset();
    if (!column.survey) continue;
    const Result<Habits::Choice> choice = habits.choose(column.name, *column.survey);
    if (!seen_all &&
        (!choice || (!column.wanted && choice->finding.misses > 0) || (!choice->is_shown && choice->has_marks)))
      return false;
    CARBON_TRY(choice);
    const Reading* reading = choice->finding.reading;
    const Reading none{LogicalType::VARCHAR};
    if (reading == nullptr && !column.wanted && !seen_all && column.survey->is_empty()) reading = &none;
    if (reading == nullptr) {
      if (!column.wanted) note_text(column);
      continue;
    }
    if (reading->type.IsNumeric()) note_number(column, *reading);
    column.type = column.wanted.value_or(reading->type);
    column.reading = readers_.inputs.readings.size();
    readers_.inputs.readings.emplace_back(*reading).is_bare = !seen_all && !choice->is_shown;
  }
  for (const Layout& layout : layouts_) CARBON_TRY(check_header(layout));
  return true;
}

LoadColumns::Conversion LoadColumns::conversion(const Layout& layout, const LoadColumn& column) const {
  const std::string type = column.type.ToString();
  const FileCell* cell = cell_of(layout, column);
  Conversion made{concat("CAST(NULL AS ", type, ")")};
  if (cell != nullptr && is_text(column.type) && !cell->as_text.empty()) {
    made.text = made.value = cell->as_text;
  } else if (cell != nullptr && is_text(cell->type) && column.reading) {
    made.text = text_of(*cell);
    made.value = fmt::format("CAST(carbon_read({}, {}) AS {})", made.text, *column.reading, type);
    made.fits = fmt::format("coalesce(carbon_fits({}, {}), true)", made.text, *column.reading);
  } else if (cell != nullptr) {
    const std::string given = is_text(cell->type) ? text_of(*cell) : cell->sql;
    made.text = cell->as_text.empty() ? concat("CAST(", given, " AS VARCHAR)") : cell->as_text;
    made.value = concat("CAST(", given, " AS ", type, ")");
    // A cast may round, or drop a field, so it must give the same value back. A UUID and a time have several spellings.
    const bool is_spelled =
        is_text(cell->type) && (column.type.id() == LogicalTypeId::UUID || column.type.id() == LogicalTypeId::TIME);
    if (cell->type != column.type && !is_spelled && !is_text(column.type)) {
      made.fits = fmt::format("coalesce(try(CAST({} AS {}) IS NOT DISTINCT FROM {}), false)", made.value,
                              cell->type.ToString(), given);
      // A time would come back the same, and yet have lost its zone.
      if (has_zone(cell->type) && !has_zone(column.type)) made.fits = concat("(", given, " IS NULL)");
      made.value =
          concat("CASE WHEN ", made.fits, " THEN ", made.value, " ELSE error('A value does not fit its column') END");
    } else if (is_spelled || !cell->as_text.empty()) {
      made.fits = concat("(", made.text, " IS NULL OR try(", made.value, ") IS NOT NULL)");
    }
    if (!cell->is_exact.empty()) {
      made.fits = concat("(", cell->is_exact, " AND ", made.fits, ")");
      made.value = concat("CASE WHEN ", cell->is_exact, " THEN ", made.value,
                          " ELSE error('A value does not fit its column') END");
    }
  }
  if (column.is_required)
    made.fits = concat("CASE WHEN ", made.fits, " THEN ", made.value, " IS NOT NULL ELSE false END");
  return made;
}

std::string LoadColumns::misfit(const LoadColumn& column, const std::optional<std::string>& text) {
  if (!text || (column.is_required && means_null(trim(*text)))) return "The column is required, and has no value";
  const std::string value = printable(text->substr(0, 60));
  if (column.wanted && column.reading)
    return fmt::format(
        "\"{}\" is not exactly a value of the type {}{}", value, type_words(column.type),
        column.type == LogicalType::TIMESTAMP_TZ ? ", in a column whose times all have an offset or all lack one" : "");
  const std::string as_text =
      column.is_in_table ? "" : concat(". To load the column as text, give --type ", column.name, "=string");
  if (column.wanted)
    return fmt::format("\"{}\" cannot be stored as {} without a change{}", value, type_words(column.type), as_text);
  return fmt::format("\"{}\" is not of the type {}, as the column's other values are{}", value, type_words(column.type),
                     as_text);
}

}  // namespace carbon::engine::duck
