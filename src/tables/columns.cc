#include "tables/columns.h"

#include "base/text.h"
#include "iceberg/scan/expression_json.h"

namespace carbon::catalog {
namespace {

/// Many fields below one long name would otherwise take quadratic room.
constexpr std::size_t max_title_bytes = 1024;

}  // namespace

Result<Columns> Columns::of(const Context& context, const Table& table) {
  CARBON_ASSIGN(Outline outline, read_outline(context.catalog().database, context.tenant().id, table));
  return of(std::move(outline));
}

Result<Columns> Columns::in(Change& change, const Table& table) {
  const auto parsed = [](std::string_view text) {
    return parse_outline(text).and_then([](Outline outline) { return of(std::move(outline)); });
  };
  if (const auto fresh = change.outlines.find(table.id); fresh != change.outlines.end()) return parsed(fresh->second);
  CARBON_ASSIGN(const database::Rows rows,
                change.draft().transaction().run(select_outline(change.draft().tenant(), table)));
  return rows.empty() ? outline_is_missing(table) : parsed(rows[0][0].text());
}

Result<Columns> Columns::of(Outline outline) {
  CARBON_ASSIGN(iceberg::SchemaIndex index, iceberg::SchemaIndex::of(outline.schema));
  return Columns{std::move(outline), std::move(index)};
}

Result<const Columns::Column*> Columns::named(std::string_view name) const {
  for (const iceberg::LetterCase letter_case : {iceberg::LetterCase::matters, iceberg::LetterCase::ignored}) {
    if (const Column* column = find_column(index, name, letter_case)) return column;
  }
  std::vector<std::string_view> known;
  known.reserve(outline.schema.fields.size());
  for (const iceberg::Field& field : outline.schema.fields) known.emplace_back(field.name);
  return bad_request("The table has no column \"{}\"{}", name, did_you_mean(name, known));
}

std::string Columns::title_of(const Column& column) {
  std::string title = column.field->name;
  for (const Column* above = column.parent; above != nullptr; above = above->parent) {
    if (title.size() + above->field->name.size() > max_title_bytes) return "…." + title;
    title.insert(0, above->field->name + '.');
  }
  return title;
}

}  // namespace carbon::catalog
