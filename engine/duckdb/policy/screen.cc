#include "engine/duckdb/policy/screen.h"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/parameter_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_binder/where_binder.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "access/fit.h"
#include "base/text.h"
#include "engine/duckdb/parameters.h"
#include "engine/duckdb/parser.h"
#include "engine/duckdb/policy/among.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/scan.h"
#include "engine/duckdb/statement.h"
#include "engine/duckdb/types.h"
#include "sql/restricted.h"

namespace carbon::engine::duck {
namespace {

using duckdb::idx_t;

constexpr std::size_t max_looked_up_values = 100'000;

Failure misfit(const lake::Screening& screening, const Error& reason) {
  return forbidden("The table cannot be read, since {} cannot be applied. {}", screening.policies, reason.message);
}

duckdb::vector<duckdb::LogicalType> types_of(const iceberg::Schema& schema) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const iceberg::Field& field : schema.fields) types.push_back(duckdb_type(field.type));
  return types;
}

/// Each once, and as that type. None is null.
duckdb::vector<duckdb::Value> looked_up(Statement& statement, const access::Condition& leaf,
                                        const iceberg::SchemaIndex& tested, const duckdb::LogicalType& type,
                                        const lake::Screening& screening) {
  const lake::Table& table = screening.mappings.at(leaf.lookup->table);
  const iceberg::Schema& schema = *table.head().schema;
  if (const Result<void> fits = check_lookup_fit(leaf, tested, or_raise(iceberg::SchemaIndex::of(schema))); !fits)
    raise(misfit(screening, fits.error()));
  const auto source = std::make_shared<Source>(table, table.head(), schema.fields, statement.files);
  source->screen = Screen::of(statement, schema, types_of(schema), {leaf.lookup->where}, screening);
  const FieldPath path = path_to(schema.fields, leaf.lookup->field_id).value();
  duckdb::vector<ExpressionPtr> field;
  field.push_back(field_of(
      statement.context,
      duckdb::make_uniq<duckdb::BoundReferenceExpression>(duckdb_type(schema.fields[path.places.front()].type), 0),
      path));
  std::set<iceberg::Value> met;
  duckdb::vector<duckdb::Value> values;
  read_source(statement.context, source, {path.places.front()}, [&](duckdb::DataChunk& rows) {
    const auto found = evaluated(statement.context, field, rows);
    const IcebergValues plain(found->data[0]);
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (plain[row].is_null() || !met.insert(plain[row]).second) continue;
      if (auto value = found->GetValue(0, row).DefaultTryCastAs(type)) values.push_back(*std::move(value));
    }
    if (met.size() > max_looked_up_values)
      raise(too_large("The mapping table of {} gives one reader more than {} values", screening.policies,
                      max_looked_up_values));
  });
  return values;
}

/// Binds select items over the table `t`, and over flags `l0` and so on, whose places follow its columns'.
duckdb::vector<ExpressionPtr> bound_items(duckdb::ClientContext& context, const sql::Query& query,
                                          const iceberg::Schema& schema,
                                          const duckdb::vector<duckdb::LogicalType>& types, std::size_t flags) {
  Text text(query.text);
  const Numbered numbered = or_raise(number_parameters(text, query.parameters));
  const auto parsed = statement_in(text.edits.applied_to(text.original()));
  const auto binder = duckdb::Binder::CreateBinder(context);
  duckdb::vector<duckdb::Identifier> names;
  for (const iceberg::Field& field : schema.fields) names.emplace_back(field.name);
  const duckdb::TableIndex columns = binder->GenerateTableIndex();
  binder->bind_context.AddGenericBinding(columns, "t", names, types);
  names.clear();
  for (std::size_t flag = 0; flag < flags; ++flag) names.emplace_back(fmt::format("l{}", flag));
  binder->bind_context.AddGenericBinding(binder->GenerateTableIndex(), "lookups", names,
                                         duckdb::vector<duckdb::LogicalType>(flags, duckdb::LogicalType::BOOLEAN));
  const std::function<void(duckdb::unique_ptr<duckdb::ParsedExpression>&)> fill_in = [&](auto& part) {
    if (part->GetExpressionClass() != duckdb::ExpressionClass::PARAMETER)
      return duckdb::ParsedExpressionIterator::EnumerateChildren(*part, fill_in);
    const auto number = parse_integer(part->ToString().substr(1)).value();
    part = duckdb::ConstantExpression::FromValue(
        duckdb::Value(numbered.values.at(static_cast<std::size_t>(number - 1)).value()));
  };
  duckdb::vector<ExpressionPtr> items;
  for (auto& item : parsed->Cast<duckdb::SelectStatement>().node->Cast<duckdb::SelectNode>().select_list) {
    fill_in(item);
    items.push_back(duckdb::ExpressionBinder(*binder, context).Bind(item));
  }
  // It works out the constants, and takes casts off the columns.
  duckdb::LogicalProjection simplified(binder->GenerateTableIndex(), std::move(items));
  duckdb::Optimizer(*binder, context).rewriter.VisitOperator(simplified);
  for (ExpressionPtr& item : simplified.expressions) {
    duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
        item, [&](duckdb::BoundColumnRefExpression& column, ExpressionPtr& whole) {
          const idx_t first = column.Binding().table_index == columns ? 0 : types.size();
          whole = duckdb::make_uniq<duckdb::BoundReferenceExpression>(column.GetReturnType(),
                                                                      first + column.Binding().column_index.GetIndex());
        });
  }
  return std::move(simplified.expressions);
}

Screen::Test test_of(ExpressionPtr written) {
  Screen::Test test{.quick = with_quick_lists(written->Copy())};
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundReferenceExpression>(
      *written, [&](const auto& column) { test.columns.insert(column.Index()); });
  test.written = std::move(written);
  return test;
}

}  // namespace

std::shared_ptr<const Screen> Screen::of(Statement& statement, const iceberg::Schema& schema,
                                         const duckdb::vector<duckdb::LogicalType>& types,
                                         const access::Restriction& restriction, const lake::Screening& screening) {
  if (statement.shows_plan && !statement.only_explains)
    raise(forbidden("EXPLAIN ANALYZE would tell how much was read of the rows that {} hides; leave ANALYZE out",
                    screening.policies));
  const iceberg::SchemaIndex index = or_raise(iceberg::SchemaIndex::of(schema));
  sql::Composer composer(sql::duckdb_dialect);
  const sql::RestrictedSql restricted(composer, schema, index, "t");
  // The items are the column that each lookup tests, each masked column, and the filter.
  std::vector<std::string> texts;
  std::vector<const access::Condition*> lookups;
  const std::string filter =
      or_raise(restricted.filter(restriction.filter, [&](const access::Condition& leaf, const std::string& column) {
        texts.push_back(column);
        lookups.push_back(&leaf);
        return fmt::format("lookups.l{}", lookups.size() - 1);
      }));
  std::vector<idx_t> masked;
  for (idx_t place = 0; place < schema.fields.size(); ++place) {
    if (!restriction.masks_within(schema.fields[place])) continue;
    masked.push_back(place);
    texts.push_back(or_raise(restricted.masked(schema.fields[place], restriction, screening.hash_key)));
  }
  texts.push_back(filter);
  auto items = bound_items(statement.context, std::move(composer).finish("SELECT " + join(texts, ", ")), schema, types,
                           lookups.size());

  Screen screen;
  for (const auto& [place, item] : std::views::zip(masked, std::views::drop(items, std::ssize(lookups))))
    screen.masks[place] = duckdb::BoundCastExpression::AddCastToType(statement.context, std::move(item), types[place]);
  duckdb::vector<ExpressionPtr> parts;
  parts.push_back(over(*items.back(), [&](idx_t place) -> ExpressionPtr {
    if (place < types.size()) return duckdb::make_uniq<duckdb::BoundReferenceExpression>(types[place], place);
    const ExpressionPtr& column = items[place - types.size()];
    duckdb::vector<duckdb::Value> values =
        looked_up(statement, *lookups[place - types.size()], index, column->GetReturnType(), screening);
    if (values.empty()) return duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(false));
    return duckdb::ExpressionFilter::CreateInExpression(column->Copy(), std::move(values));
  }));
  duckdb::LogicalFilter::SplitPredicates(parts);
  if (restriction.filter.test != access::Test::always)
    screen.tests.append_range(parts | std::views::as_rvalue | std::views::transform(test_of));
  return std::make_shared<const Screen>(std::move(screen));
}

std::shared_ptr<const Screen> Screen::of(Statement& statement, const lake::Table& table,
                                         const iceberg::Schema& schema) {
  const lake::Screening& screening = *table.screening;
  const iceberg::SchemaIndex now = or_raise(iceberg::SchemaIndex::of(table.metadata->current_schema()));
  const Result<access::Restriction> fitted = check_fit(screening.restriction, now).and_then([&] {
    return for_version(screening.restriction, now, or_raise(iceberg::SchemaIndex::of(schema)))
        .transform_error([](Error error) {
          error.message = "That version of the table lacks a column that it names, or has another type there";
          return error;
        });
  });
  if (!fitted) raise(misfit(screening, fitted.error()));
  return of(statement, schema, types_of(schema), *fitted, screening);
}

ExpressionPtr over(const duckdb::Expression& expression, const std::function<ExpressionPtr(idx_t)>& column) {
  ExpressionPtr copy = expression.Copy();
  duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundReferenceExpression>(
      copy,
      [&](duckdb::BoundReferenceExpression& reference, ExpressionPtr& whole) { whole = column(reference.Index()); });
  return copy;
}

}  // namespace carbon::engine::duck
