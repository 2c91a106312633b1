#include "engine/duckdb/policy/file_screen.h"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>

#include "engine/duckdb/policy/harmless.h"
#include "engine/duckdb/scan/columns.h"
#include "engine/duckdb/statement.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {

std::optional<duckdb::idx_t> FileScreen::unmasked_in(duckdb::column_t column) const {
  const duckdb::idx_t place = column - unmasked_column(0);
  return column >= unmasked_column(0) && place < source_.fields.size() ? std::optional(place) : std::nullopt;
}

bool FileScreen::holds_back(duckdb::idx_t place, const duckdb::Expression& filter) const {
  return screen_.masks.contains(asked_[place].GetPrimaryIndex()) || !is_harmless(filter);
}

void FileScreen::prepare(FileColumns& file, duckdb::MultiFileReaderData& data, bool prunes) {
  for (duckdb::idx_t place = 0; place < asked_.size(); ++place) {
    const std::optional<duckdb::idx_t> unmasked = unmasked_in(asked_[place].GetPrimaryIndex());
    // DuckDB needs some value for it, until apply() has the real one.
    if (unmasked)
      data.constant_map.Add(duckdb::MultiFileGlobalIndex(place),
                            duckdb::Value(duckdb_type(source_.fields[*unmasked].type)));
    if (const duckdb::idx_t column = unmasked.value_or(asked_[place].GetPrimaryIndex()); screen_.masks.contains(column))
      file.read_whole(column);
  }
  for (const Screen::Test& test : screen_.tests) {
    for (const duckdb::idx_t column : test.columns) file.read_whole(column);
    const iceberg::Type* type = test.columns.size() == 1 ? &source_.fields[*test.columns.begin()].type : nullptr;
    if (prunes && type != nullptr && type->is_primitive()) {
      file.filter_by(*test.columns.begin(), over(*test.quick, [&](duckdb::idx_t) {
        return duckdb::make_uniq<duckdb::BoundReferenceExpression>(duckdb_type(*type), 0);
      }));
    } else {
      late_tests_.push_back(test.quick.get());
    }
  }
}

void FileScreen::apply(const Statement& statement, FileColumns& file, OpenFile& rows,
                       duckdb::vector<ExpressionPtr>& values) const {
  const auto stored = [&](duckdb::idx_t column) { return values[file.read_whole(column)]->Copy(); };
  for (const duckdb::Expression* test : late_tests_) rows.screen_tests.push_back(over(*test, stored));
  duckdb::vector<ExpressionPtr> shown;
  for (const auto& [asked, value] : std::views::zip(asked_, values)) {
    const duckdb::column_t column = asked.GetPrimaryIndex();
    if (asked.IsVirtualColumn()) {
      shown.push_back(unmasked_in(column).transform(stored).value_or(value->Copy()));
      continue;
    }
    shown.push_back(screen_.masks.contains(column) ? over(*screen_.masks.at(column), stored) : value->Copy());
    const iceberg::Field& field = source_.fields[column];
    if (!screen_.tests.empty() &&
        (!field.type.is_primitive() || !statement.exposed || statement.exposed->contains({source_.table.id, field.id})))
      shown.back() = without_leftovers(std::move(shown.back()));
  }
  values = std::move(shown);
}

}  // namespace carbon::engine::duck
