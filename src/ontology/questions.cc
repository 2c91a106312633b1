#include "ontology/questions.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "ontology/aggregation.h"
#include "ontology/claims.h"
#include "ontology/sets.h"

namespace carbon::ontology {
namespace {

constexpr std::int64_t default_limit = 1000;
constexpr std::int64_t default_page_size = 50;
constexpr std::size_t max_list_items = 100;
constexpr std::size_t max_values = 1000;

/// One item may stand for a list of one.
Result<std::span<const json::Value>> items_in(const json::Fields& request, std::string_view key) {
  const json::Value* given = request.find(key);
  if (given == nullptr || !given->is_array()) return std::span(given, given != nullptr ? 1 : 0);
  if (given->get_array().size() > max_list_items)
    return bad_request("\"{}\" can have at most {} items", key, max_list_items);
  return std::span(given->get_array().data(), given->get_array().size());
}

struct Ordering {
  std::string name;
  bool descending = false;
};

Result<std::vector<Ordering>> orderings_in(const json::Fields& request) {
  CARBON_ASSIGN(const auto items, items_in(request, "order_by"));
  std::vector<Ordering> all;
  for (const json::Value& item : items) {
    const std::vector<std::string_view> words =
        split(trim(item.is_string() ? std::string_view(item.get_string()) : ""), ' ');
    const std::string way = words.size() == 2 ? to_lower(words[1]) : "asc";
    if (words[0].empty() || words.size() > 2 || (way != "asc" && way != "desc"))
      return bad_request(
          R"(Each item of "order_by" is a name, with "desc" after it for the largest first: ["total desc"])");
    all.push_back({std::string(words[0]), way == "desc"});
  }
  return all;
}

/// The statement about one set, as it is put together.
class Select {
 public:
  Select(const Lens& lens, const Options& options, sql::Composer composer, const ObjectType& type)
      : draft{lens, options, std::move(composer)}, scope(draft, type) {}

  /// Names the next column of the answer.
  Result<void> show(Result<std::string> name) {
    CARBON_TRY(name);
    if (std::ranges::any_of(names, [&](const std::string& other) { return equal_ignoring_case(other, *name); }))
      return bad_request("The answer would have {} twice; leave one out, or give it a name", *name);
    names.push_back(*std::move(name));
    return {};
  }

  Result<void> show_property(std::string_view path) {
    CARBON_ASSIGN(const Scope::Value value, scope.value_at(path));
    properties_.push_back(value.sql);
    return show(value.name);
  }

  Result<void> show_all() {
    for (const Property& property : scope.type().properties) CARBON_TRY(show_property(property.name));
    return {};
  }

  void order_by_column(std::size_t place, bool descending) {
    order_.push_back(fmt::format("answer.c{}{} NULLS LAST", place, descending ? " DESC" : ""));
  }

  /// Call it after all that are shown.
  Result<void> order_by_property(const Ordering& ordering) {
    CARBON_ASSIGN(const Scope::Value value, scope.value_at(ordering.name));
    const auto place = static_cast<std::size_t>(std::ranges::find(properties_, value.sql) - properties_.begin());
    if (place == properties_.size()) properties_.push_back(value.sql);
    order_by_column(place, ordering.descending);
    return {};
  }

  /// For an answer with a row for each object.
  Result<Question> finish_objects(const std::string& condition, Scope::KeyCheck check, const json::Fields& request) {
    CARBON_ASSIGN(const std::string from, scope.from(condition, check));
    return finish(fmt::format("SELECT {} FROM {} WHERE {}", numbered(properties_, "c"), from, condition), request);
  }

  /// `rows` is a SELECT of `c0`, `c1` and so on. One more row than the limit is asked for, by which the engine tells
  /// that there were more.
  Result<Question> finish(const std::string& rows, const json::Fields& request) {
    const std::int64_t most = draft.options.max_ontology_rows;
    CARBON_ASSIGN(const std::int64_t limit, request.value_or("limit", std::min(default_limit, most)));
    CARBON_ASSIGN(const std::int64_t page_size, request.value_or("page_size", std::min(default_page_size, most)));
    if (std::min(limit, page_size) < 1 || std::max(limit, page_size) > most)
      return bad_request("limit and page_size are from 1 to {}; for more, aggregate, or narrow the set and ask again",
                         most);
    check_foreign_types(draft);
    std::vector<std::string> columns;
    columns.reserve(names.size());
    for (const std::string& name : names)
      columns.push_back(fmt::format("answer.c{} AS {}", columns.size(), draft.sql.quoted(name)));
    Question question{
        .type = scope.type().name,
        .readings = std::move(draft.readings),
        .checks = std::move(draft.checks),
        .complaints = std::move(draft.complaints),
        .page_size = page_size,
        .opening = concat("SELECT ", join(columns, ", "), " FROM ("),
        .nulls = numbered(std::vector<std::string>(std::max(names.size(), properties_.size()), "NULL"), "c"),
        .rest = std::move(draft.sql).finish(fmt::format(
            "{}) AS answer{}{} LIMIT {}", rows, order_.empty() ? "" : " ORDER BY ", join(order_, ", "), limit + 1))};
    if (question.rest.parameters.size() > max_values)
      return bad_request("A query can have at most {} values", max_values);
    question.rest.row_limit = limit;
    return question;
  }

  Draft draft;
  Scope scope;
  std::vector<std::string> names;

 private:
  std::vector<std::string> properties_;  ///< those that are shown, and then those that only order the answer
  std::vector<std::string> order_;
};

}  // namespace

sql::Query Question::query(std::span<const Check> with) const {
  // As branches of a union the checks are run even where the answer has no rows. They come first, since a repeated key
  // can make a join very large.
  std::string start = opening;
  for (const Check& check : with) start += concat("SELECT ", nulls, " ", check.clauses, " UNION ALL ");
  sql::Query whole = rest;
  whole.text.insert(0, start);
  return whole;
}

Result<Question> find_objects(const Lens& lens, const json::Fields& request, const Options& options) {
  CARBON_TRY(request.allow_only({"objects", "select", "order_by", "limit", "page_size", "cursor"}));
  CARBON_ASSIGN(const json::Value* set, request.required<const json::Value*>("objects"));
  CARBON_ASSIGN(const ObjectType* type, type_of_set(lens, *set));
  CARBON_ASSIGN(sql::Composer composer, sql::Composer::of(lens.view().context().tenant()));
  Select select(lens, options, std::move(composer), *type);
  CARBON_ASSIGN(const std::string condition, set_sql(select.scope, *set));
  CARBON_ASSIGN(const auto wanted, items_in(request, "select"));
  if (wanted.empty()) CARBON_TRY(select.show_all());
  for (const json::Value& path : wanted) {
    if (!path.is_string()) return bad_request("\"select\" is a list of properties' names");
    CARBON_TRY(select.show_property(path.get_string()));
  }
  CARBON_ASSIGN(std::vector<Ordering> orderings, orderings_in(request));
  for (const std::string& part : type->key) orderings.push_back({part});
  for (const Ordering& each : orderings) CARBON_TRY(select.order_by_property(each));
  return select.finish_objects(condition, Scope::KeyCheck::of_set, request);
}

Result<Question> get_object(const Lens& lens, const json::Fields& request, const Options& options) {
  CARBON_TRY(request.allow_only({"type", "key"}));
  CARBON_ASSIGN(const std::string name, request.required<std::string>("type"));
  CARBON_ASSIGN(const ObjectType* type, lens.find_whole_type(name));
  if (lens.masks_key_of(*type))
    return forbidden("The key of {} is masked for you; find objects by their other properties", type->name);
  CARBON_ASSIGN(const auto key, items_in(request, "key"));
  if (key.size() != type->key.size())
    return bad_request("\"key\" needs a value for each of: {}", join(type->key, ", "));
  json::Array where;
  for (const auto& [part, value] : std::views::zip(type->key, key))
    where.emplace_back(json::Object{{"property", part}, {"value", value}});
  CARBON_ASSIGN(sql::Composer composer, sql::Composer::of(lens.view().context().tenant()));
  Select select(lens, options, std::move(composer), *type);
  CARBON_ASSIGN(const std::string condition, where_sql(select.scope, where));
  CARBON_TRY(select.show_all());
  // A repeated key shows as a second row.
  return select.finish_objects(condition, Scope::KeyCheck::none, request);
}

Result<Question> aggregate(const Lens& lens, const json::Fields& request, const Options& options) {
  CARBON_TRY(request.allow_only({"objects", "metrics", "group_by", "order_by", "limit", "page_size", "cursor"}));
  CARBON_ASSIGN(const json::Value* set, request.required<const json::Value*>("objects"));
  CARBON_ASSIGN(const ObjectType* type, type_of_set(lens, *set));
  CARBON_ASSIGN(sql::Composer composer, sql::Composer::of(lens.view().context().tenant()));
  Select select(lens, options, std::move(composer), *type);
  CARBON_ASSIGN(const std::string condition, set_sql(select.scope, *set));
  CARBON_ASSIGN(const auto groups, items_in(request, "group_by"));
  Aggregation aggregation(select.scope);
  for (const json::Value& group : groups) CARBON_TRY(select.show(aggregation.add_group(group)));
  CARBON_ASSIGN(const auto metrics, items_in(request, "metrics"));
  if (metrics.empty()) CARBON_TRY(select.show(aggregation.add_metric(json::Object{{"function", "count"}})));
  for (const json::Value& metric : metrics) CARBON_TRY(select.show(aggregation.add_metric(metric)));

  const std::vector<std::string>& names = select.names;
  CARBON_ASSIGN(const std::vector<Ordering> orderings, orderings_in(request));
  for (const Ordering& each : orderings) {
    const auto found = std::ranges::find(names, to_lower(each.name), to_lower);
    if (found == names.end())
      return bad_request("The answer has no \"{}\" to order by{}", each.name, choices(each.name, names));
    select.order_by_column(static_cast<std::size_t>(found - names.begin()), each.descending);
  }
  for (std::size_t place = 0; place < groups.size(); ++place) select.order_by_column(place, false);
  CARBON_ASSIGN(const std::string from, select.scope.from(condition, Scope::KeyCheck::of_set));
  return select.finish(aggregation.sql(from, condition), request);
}

}  // namespace carbon::ontology
