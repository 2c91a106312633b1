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

Result<void> check_count(std::string_view field, std::size_t count) {
  return count > max_list_items ? bad_request("\"{}\" can have at most {} items", field, max_list_items)
                                : Result<void>();
}

Result<const json::Value*> set_in(const PageWanted& request) {
  if (!request.objects) return bad_request(R"(Missing field "objects" in the request)");
  return &request.objects->value;
}

struct Ordering {
  std::string name;
  bool descending = false;
};

Result<std::vector<Ordering>> orderings_in(const PageWanted& request) {
  CARBON_TRY(check_count("order_by", request.order_by.size()));
  std::vector<Ordering> all;
  for (const std::string& item : request.order_by) {
    const std::vector<std::string_view> words = split(trim(item), ' ');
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
  Result<Question> finish_objects(const std::string& condition, Scope::KeyCheck check, const PageWanted& request) {
    CARBON_ASSIGN(const std::string from, scope.from(condition, check));
    return finish(fmt::format("SELECT {} FROM {} WHERE {}", numbered(properties_, "c"), from, condition), request);
  }

  /// `rows` is a SELECT of `c0`, `c1` and so on. One more row than the limit is asked for, by which the engine tells
  /// that there were more.
  Result<Question> finish(const std::string& rows, const PageWanted& request) {
    const std::int64_t most = draft.options.max_ontology_rows;
    const std::int64_t limit = request.limit.value_or(std::min(default_limit, most));
    const std::int64_t page_size = request.page_size.value_or(std::min(default_page_size, most));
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
  whole.is_generated = true;
  return whole;
}

Result<Question> compile(const FindObjects& request, const Lens& lens, const Options& options) {
  CARBON_ASSIGN(const json::Value* set, set_in(request.page));
  CARBON_ASSIGN(const ObjectType* type, type_of_set(lens, *set));
  CARBON_ASSIGN(sql::Composer composer, sql::Composer::of(lens.view().context().tenant()));
  Select select(lens, options, std::move(composer), *type);
  CARBON_ASSIGN(const std::string condition, set_sql(select.scope, *set));
  CARBON_TRY(check_count("select", request.select.size()));
  if (request.select.empty()) CARBON_TRY(select.show_all());
  for (const std::string& path : request.select) CARBON_TRY(select.show_property(path));
  CARBON_ASSIGN(std::vector<Ordering> orderings, orderings_in(request.page));
  for (const std::string& part : type->key) orderings.push_back({part});
  for (const Ordering& each : orderings) CARBON_TRY(select.order_by_property(each));
  return select.finish_objects(condition, Scope::KeyCheck::of_set, request.page);
}

Result<Question> compile(const GetObject& request, const Lens& lens, const Options& options) {
  CARBON_ASSIGN(const ObjectType* type, lens.find_whole_type(request.type));
  if (lens.masks_key_of(*type))
    return forbidden("The key of {} is masked for you; find objects by their other properties", type->name);

  if (request.key.size() != type->key.size())
    return bad_request("\"key\" needs a value for each of: {}", join(type->key, ", "));
  json::Array where;
  for (const auto& [part, given] : std::views::zip(type->key, request.key))
    where.emplace_back(json::Object{{"property", part}, {"value", given.value}});
  CARBON_ASSIGN(sql::Composer composer, sql::Composer::of(lens.view().context().tenant()));
  Select select(lens, options, std::move(composer), *type);
  CARBON_ASSIGN(const std::string condition, where_sql(select.scope, where));
  CARBON_TRY(select.show_all());
  // A repeated key shows as a second row.
  return select.finish_objects(condition, Scope::KeyCheck::none, {});
}

Result<Question> compile(const Aggregate& request, const Lens& lens, const Options& options) {
  CARBON_ASSIGN(const json::Value* set, set_in(request.page));
  CARBON_ASSIGN(const ObjectType* type, type_of_set(lens, *set));
  CARBON_ASSIGN(sql::Composer composer, sql::Composer::of(lens.view().context().tenant()));
  Select select(lens, options, std::move(composer), *type);
  CARBON_ASSIGN(const std::string condition, set_sql(select.scope, *set));
  const auto& [page, metrics, groups] = request;
  CARBON_TRY(check_count("group_by", groups.size()));
  Aggregation aggregation(select.scope);
  for (const auto& group : groups) CARBON_TRY(select.show(aggregation.add_group(group.value)));
  CARBON_TRY(check_count("metrics", metrics.size()));
  if (metrics.empty()) CARBON_TRY(select.show(aggregation.add_metric({"count"})));
  for (const Metric& metric : metrics) CARBON_TRY(select.show(aggregation.add_metric(metric)));

  const std::vector<std::string>& names = select.names;
  CARBON_ASSIGN(const std::vector<Ordering> orderings, orderings_in(request.page));
  for (const Ordering& each : orderings) {
    const auto found = std::ranges::find(names, to_lower(each.name), to_lower);
    if (found == names.end())
      return bad_request("The answer has no \"{}\" to order by{}", each.name, choices(each.name, names));
    select.order_by_column(static_cast<std::size_t>(found - names.begin()), each.descending);
  }
  for (std::size_t place = 0; place < groups.size(); ++place) select.order_by_column(place, false);
  CARBON_ASSIGN(const std::string from, select.scope.from(condition, Scope::KeyCheck::of_set));
  return select.finish(aggregation.sql(from, condition), request.page);
}

}  // namespace carbon::ontology
