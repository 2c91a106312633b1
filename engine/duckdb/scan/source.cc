#include "engine/duckdb/scan/source.h"

#include <duckdb/planner/expression/bound_reference_expression.hpp>

#include <ranges>

#include "engine/duckdb/policy/screen.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/filters.h"

namespace carbon::engine::duck {

Source::Source(lake::Table of, iceberg::TableVersion at, std::vector<iceberg::Field> read, OpenableFiles& openable)
    : table(std::move(of)),
      version(at),
      fields(std::move(read)),
      files(openable),
      whole(iceberg::scan_of(*table.metadata, version.snapshot, {}, version.schema)),
      name_mapping(iceberg::name_mapping_in(table.metadata->properties)) {}

std::uint64_t Source::note_opened(const iceberg::TaskPtr& task) {
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = numbers_.try_emplace(task->data.file.path(), opened_.size());
  if (is_new) opened_.push_back(task);
  return known->second;
}

iceberg::TaskPtr Source::opened(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  return opened_.at(number);
}

void Source::note_filter(const iceberg::Expression& filter) {
  const std::scoped_lock lock(mutex_);
  if (!std::ranges::contains(filters_, filter)) filters_.push_back(filter);
}

iceberg::Expression Source::base_filter() const {
  const FieldOf field_of = [&](const duckdb::Expression& column) {
    return column.GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF
               ? &fields.at(column.Cast<duckdb::BoundReferenceExpression>().Index())
               : nullptr;
  };
  iceberg::Expression all;
  for (const Screen::Test& test : screen ? std::span(screen->tests) : std::span<const Screen::Test>())
    all = iceberg::Expression::join(iceberg::Operation::both, std::move(all), iceberg_filter(*test.written, field_of));
  return all;
}

iceberg::ReadSet Source::read_set() {
  const std::scoped_lock lock(mutex_);
  iceberg::ReadSet read;
  for (const iceberg::Expression& filter : filters_)
    read.filter = iceberg::Expression::join(iceberg::Operation::either, std::move(read.filter), filter);
  read.seen = read.filter;
  for (const std::string_view path : std::views::keys(numbers_)) read.files.emplace(path);
  return read;
}

const std::vector<iceberg::TaskPtr>& Selection::tasks() {
  const std::scoped_lock lock(mutex_);
  if (source->tasks) return *source->tasks;
  if (!tasks_) {
    const lake::Table& table = source->table;
    or_raise(table.files->check_readable());
    iceberg::Manifests manifests = table.files->manifests();
    tasks_ = or_raise(plan_tasks(
        iceberg::scan_of(*table.metadata, source->version.snapshot, filter, source->version.schema), manifests));
  }
  return *tasks_;
}

std::shared_ptr<Selection> Selection::narrowed(const iceberg::Expression& by) {
  const iceberg::Scan scan = iceberg::scan_of(*source->table.metadata, nullptr, by, source->version.schema);
  auto fewer =
      std::make_shared<Selection>(source, iceberg::Expression::join(iceberg::Operation::both, filter, by), place);
  fewer->tasks_ = tasks() | std::views::filter([&](const auto& task) { return may_match(scan, task->data); }) |
                  std::ranges::to<std::vector>();
  return fewer;
}

}  // namespace carbon::engine::duck
