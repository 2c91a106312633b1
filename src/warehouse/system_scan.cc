#include "warehouse/system_scan.h"

#include <algorithm>

#include "base/text.h"
#include "warehouse/system_table.h"

namespace carbon::warehouse {
namespace {

using connections::Frame;
using connections::Type;

const std::vector<SystemTable>& system_tables() {
  static const std::vector<SystemTable> all = [] {
    std::vector<SystemTable> tables = catalog_tables();
    tables.append_range(audit_tables());
    tables.append_range(pipeline_tables());
    return tables;
  }();
  return all;
}

struct Opened {
  const SystemTable& table;
  std::shared_ptr<const catalog::Context> context;
};

Result<Opened> open_table(const catalog::Context& asked, const catalog::Path& coordinate) {
  const std::vector<SystemTable>& all = system_tables();
  const auto found = std::ranges::find_if(
      all, [&](const SystemTable& each) { return equal_ignoring_case(each.name, coordinate.back()); });
  if (coordinate.size() != 2 || found == all.end())
    return not_found("The table {} does not exist; {} has {}", catalog::path_text(coordinate), coordinate.front(),
                     join(system_table_names(), ", "));
  CARBON_ASSIGN(catalog::Context context, catalog::Context::in_tenant(asked.catalog(), asked.caller(), "",
                                                                      {found->action, true}, Blocking::allowed));
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(view.require_on_tenant(found->needed));
  return Opened{*found, std::make_shared<const catalog::Context>(std::move(context))};
}

std::optional<std::string> field_of(const json::Value& value, Type type) {
  if (value.is_null()) return std::nullopt;
  if (value.is_string()) return std::string(value.get_string());
  if (value.is_bool()) return value.get_bool() ? "1" : "0";
  if (type != Type::timestamp) return json::serialize(value);
  std::string time = iso_time(value.to_number<std::int64_t>());
  std::ranges::replace(time, 'T', ' ');
  time.pop_back();
  return time;
}

}  // namespace

SystemTable::Hints::Hints(const json::Value& filter) {
  const json::Object* test = filter.if_object();
  if (test == nullptr) return;
  if (test->contains("column")) tests_.push_back(filter);
  if (test->at("op") != "and") return;
  for (const json::Value& part : test->at("parts").as_array()) {
    for (json::Value& inner : Hints(part).tests_) tests_.push_back(std::move(inner));
  }
}

bool SystemTable::Hints::admits(std::string_view column, std::string_view value) const {
  return std::ranges::none_of(tests_, [&](const json::Value& test) {
    return test.at("column").as_string() == column && (test.at("op") == "=" || test.at("op") == "in") &&
           !std::ranges::contains(test.at("values").as_array(), json::Value(value));
  });
}

std::optional<std::string> SystemTable::Hints::only_value(std::string_view column) const {
  for (const json::Value& test : tests_) {
    if (test.at("column").as_string() == column && test.at("op") == "=")
      return std::string(test.at("values").at(0).as_string());
  }
  return std::nullopt;
}

std::int64_t SystemTable::Hints::above(std::string_view column) const {
  std::int64_t bound = 0;
  for (const json::Value& test : tests_) {
    const json::Value& op = test.at("op");
    if (test.at("column").as_string() != column || (op != ">" && op != ">=" && op != "=")) continue;
    const std::int64_t number = parse_integer(test.at("values").at(0).as_string()).value_or(0);
    if (number > bound) bound = number - 1;
  }
  return bound;
}

bool is_system(const catalog::Path& coordinate) {
  return coordinate.size() < 3 && equal_ignoring_case(coordinate.front(), catalog::system_namespace);
}

std::vector<std::string> system_table_names() {
  std::vector<std::string> names;
  for (const SystemTable& table : system_tables()) names.emplace_back(table.name);
  std::ranges::sort(names);
  return names;
}

Result<connections::Shape> load_system_table(const catalog::Context& context, const catalog::Path& coordinate) {
  CARBON_ASSIGN(const Opened opened, open_table(context, coordinate));
  connections::Shape shape;
  for (const SystemTable::Column& column : opened.table.columns) {
    shape.columns.emplace_back().name = column.name;
    shape.columns.back().type = column.type;
  }
  return shape;
}

Result<Frames> scan_system_table(const catalog::Context& context, const connections::ScanRequest& request) {
  CARBON_ASSIGN(const Opened opened, open_table(context, request.coordinate));
  const std::vector<SystemTable::Column>& columns = opened.table.columns;
  std::vector<std::size_t> places;
  for (const std::string& name : request.columns) {
    places.push_back(
        static_cast<std::size_t>(std::ranges::find(columns, name, &SystemTable::Column::name) - columns.begin()));
    if (places.back() == columns.size()) return bad_request("The table has no column {}", name);
  }
  CARBON_ASSIGN(SystemTable::Batches batches, opened.table.open(*opened.context, SystemTable::Hints(request.filter)));
  opened.context->finish();
  return [opened, places, next = std::move(batches), has_ended = false]() mutable -> std::optional<std::string> {
    if (has_ended) return std::nullopt;
    const Result<std::optional<SystemTable::Rows>> rows = without_exceptions(next);
    has_ended = !rows || !*rows;
    const Frame state = has_ended ? Frame::end : Frame::waiting;
    std::string frames(1, static_cast<char>(rows ? state : Frame::failure));
    if (!rows) {
      connections::append_field(frames, rows.error().kind == ErrorKind::unavailable ? "unavailable" : "unprocessable");
      connections::append_field(frames, rows.error().message);
    }
    if (has_ended) return frames;
    for (const json::Array& row : **rows) {
      frames += static_cast<char>(Frame::row);
      for (const std::size_t place : places)
        connections::append_field(frames, field_of(row.at(place), opened.table.columns[place].type));
    }
    return frames;
  };
}

}  // namespace carbon::warehouse
