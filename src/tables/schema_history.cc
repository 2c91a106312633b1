#include "tables/schema_history.h"

#include "tables/columns.h"

namespace carbon::catalog {
namespace {

using Column = Columns::Column;

std::vector<SchemaChange> changes_between(const iceberg::SchemaIndex& before, const iceberg::SchemaIndex& after) {
  std::vector<SchemaChange> changes;
  const auto note = [&](std::string_view change, const Column& column, std::string_view from, std::string_view to) {
    changes.emplace_back(change, column.field->id, Columns::title_of(column), from, to);
  };
  const auto need_of = [](const iceberg::Field& field) { return field.required ? "required" : "optional"; };
  for (const Column& column : after.columns()) {
    const iceberg::Field& now = *column.field;
    const Column* old = before.find(now.id);
    if (old == nullptr) {
      note("added", column, "", name_of(now.type));
      continue;
    }
    const iceberg::Field& then = *old->field;
    if (then.name != now.name) note("renamed", column, then.name, now.name);
    if (name_of(then.type) != name_of(now.type)) note("retyped", column, name_of(then.type), name_of(now.type));
    if (then.required != now.required) note("retyped", column, need_of(then), need_of(now));
    if (then.doc != now.doc) note("commented", column, then.doc.value_or(""), now.doc.value_or(""));
  }
  for (const Column& column : before.columns()) {
    if (after.find(column.field->id) == nullptr) note("dropped", column, name_of(column.field->type), "");
  }
  return changes;
}

}  // namespace

Result<std::vector<PastSchema>> schema_history(const Context& context, ObjectId table) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_TRY(view.find_table(std::nullopt, table, std::nullopt));
  CARBON_ASSIGN(Columns before, Columns::of({.schema = {.id = -1}}));
  std::vector<PastSchema> history;
  for (std::int64_t after = 0;;) {
    const database::Statement select{
        "SELECT o.seq, o.json, l.time_ms, l.principal FROM outlines o"
        " JOIN ledger l ON l.tenant_id = o.tenant_id AND l.seq = o.seq"
        " WHERE o.tenant_id = $1 AND o.table_id = $2 AND o.seq > $3 ORDER BY o.seq LIMIT 50",
        {context.tenant().id, table, after}};
    CARBON_ASSIGN(const database::Rows rows, context.catalog().database.read(select));
    if (rows.empty()) return history;
    for (const database::Row& row : rows) {
      after = row[0].integer();
      CARBON_ASSIGN(Outline outline, parse_outline(row[1].text()));
      if (outline.schema == before.outline.schema) continue;
      CARBON_ASSIGN(Columns columns, Columns::of(std::move(outline)));
      history.emplace_back(columns.outline.schema.id, row[2].integer(), row[3].text(),
                           changes_between(before.index, columns.index));
      before = std::move(columns);
    }
  }
}

}  // namespace carbon::catalog
